{# For each of the text `columns` of `incoming`, how its values are spelled: for each spelling, its
   rows, its different values, its most decimal places, and its least and greatest value.
   nulls: words that may stand for NULL. #}
{% import "read/values.sql" as values %}
WITH counted AS (
  SELECT name, {{ values.trimmed("text") }} AS text, count(*) AS rows
  FROM (UNPIVOT (SELECT {{ columns | names }} FROM incoming) ON * INTO NAME name VALUE text)
  GROUP BY ALL
), spelled AS (
  SELECT
    *,
    CASE
      WHEN text IN ({{ nulls | map("literal") | join(", ") }}) THEN 'null:' || text
      WHEN regexp_full_match(text, '-?(0|[1-9]\d*)') THEN
        CASE WHEN try_cast(text AS bigint) IS NULL THEN 'text' ELSE 'whole' END
      WHEN regexp_full_match(text, '[-−]?[1-9]\d{0,2},\d{3}') THEN 'comma or thousands'
      WHEN regexp_full_match(text, '[-−]?(0|[1-9]\d*),\d+') THEN 'comma'
      WHEN regexp_full_match(text, '[-−]?(0|[1-9]\d*)?\.?\d*([eE][-+]?\d+)?')
        AND NOT regexp_matches(text, '^[-−]?0\d')
        AND isfinite({{ values.floating("text", "double") }}) THEN 'point'
      WHEN lower(text) IN ('true', 'false', 'yes', 'no') THEN 'boolean'
      WHEN regexp_matches(text, '^\d\d?[-/.]\w{1,3}[-/.]\d\d') THEN 'day and month'
      WHEN NOT regexp_matches(text, '\d{4}') OR length(text) > 50 THEN 'text'
      WHEN {{ values.moment("text", none, "UTC") }} IS NULL THEN 'text'
      WHEN contains(text, ':') THEN 'timestamp'
      ELSE 'date'
    END AS spelling
  FROM counted
  WHERE text <> ''
)
SELECT
  name,
  spelling,
  sum(rows),
  count(*),
  max(length(regexp_extract(text, '[.,](.*)', 1))),
  arg_min(text, (try_cast(text AS double), text)),
  arg_max(text, (try_cast(text AS double), text))
FROM spelled
GROUP BY ALL
ORDER BY ALL
