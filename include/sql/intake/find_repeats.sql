{# Each incoming row whose key in `store` was taken, by one of the stored rows in `earlier` or by an
   incoming row before it, and whether it differs from that first row. `epochs` has the columns
   that are compared, up to each batch. #}
{% from "macros.sql" import same %}
CREATE OR REPLACE TEMPORARY TABLE repeats AS
WITH firsts AS (
  SELECT * FROM (
    SELECT *, NULL::bigint AS _batch FROM incoming
    {% if earlier %}
    UNION ALL BY NAME
    SELECT *, -1 AS _file, 0 AS _row FROM ({{ earlier }})
    {% endif %}
  )
  QUALIFY row_number() OVER (PARTITION BY {{ store.key | names }} ORDER BY _file, _row) = 1
)
SELECT
  later._file,
  later._row,
  first._file AS first_file,
  CASE
  {% for last_batch, columns in epochs %}
    WHEN {{ "first._batch <= %d" % last_batch if last_batch is not none else "TRUE" }} THEN CASE
      WHEN FALSE THEN NULL
      {% for column, type in columns.items() %}
      {# A float that has widened since is equal only as a float. #}
      WHEN {{ "TRY_CAST(later.%s AS float)" % column | name if type == "float" else "later." ~ column | name }} IS DISTINCT FROM first.{{ column | name }}
        THEN concat(
          {{ column.lstrip("_") | literal }}, ' is ', coalesce(later.{{ column | name }}::string, 'NULL'),
          ', not ', coalesce(first.{{ column | name }}::string, 'NULL'))
      {% endfor %}
    END
  {% endfor %}
  END AS difference,
  concat_ws(', ', {% for column in key %}{{ (column ~ " ") | literal }} || later.{{ column | name }}::string, {% endfor %}NULL) AS key
FROM incoming later
JOIN firsts first ON {{ same("later", "first", store.key, store.never_null) }}
WHERE later._file <> first._file OR later._row <> first._row
