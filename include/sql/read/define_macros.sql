{# Defines the SQL macros that rewrite unusual spellings as text that a cast reads exactly. #}
{% import "read/values.sql" as values %}

-- A number without its exponent, cut to one place more than `scale`, which is all that rounding
-- needs. A spreadsheet's 1.23457E+11 has lost digits, so it is not taken for an exact number.
CREATE OR REPLACE TEMP MACRO _read_exact(text, scale, rounds) AS
{% call values.let("n", "regexp_extract(%s, '^([+-]?)(\\d*)\\.?(\\d*)(?:[eE]([+-]?\\d{1,3}))?$',
  ['sign', 'whole', 'part', 'power'])" % values.trimmed("replace(text, '−', '-')")) %}
  {% call values.let("d", "{
    digits: repeat('0', 1000) || n.whole || n.part || repeat('0', 1040),
    point: 1000 + strlen(n.whole) + coalesce(try_cast(n.power AS int), 0)}") %}
    CASE
      WHEN n.whole || n.part = '' OR regexp_matches(text, '\d\.\d{1,5}E\+(1[1-9]|[2-9]\d)') THEN NULL
      WHEN rounds OR rtrim(d.digits[d.point + scale + 1:], '0') = '' THEN
        n.sign || '0' || ltrim(d.digits[:d.point], '0') || '.' || d.digits[d.point + 1:d.point + scale + 1]
    END
  {% endcall %}
{% endcall %};

-- A date that can be read only one way, with any time of day and offset, in ISO 8601.
CREATE OR REPLACE TEMP MACRO _read_iso(text) AS
{% call values.let("t", "regexp_extract(%s,
  '(?i)^(.*?)(?:(?:,? +|T)(\\d\\d?):(\\d\\d)(:\\d\\d(?:[.,]\\d+)?)? ?([AP]M)? ?(Z|UTC|GMT|[+-][01]\\d(?::?[0-5]\\d)?)?)?$',
  ['day', 'hour', 'minute', 'second', 'half', 'zone'])" % values.trimmed("text")) %}
  strftime(
    CASE
      WHEN regexp_full_match(t.day, '\d\d?[-/]\d\d?[-/]\d{4}') THEN
        {% call values.let("ways", "list_distinct([
          try_strptime(t.day, ['%d/%m/%Y', '%d-%m-%Y']), try_strptime(t.day, ['%m/%d/%Y', '%m-%d-%Y'])])") %}
          CASE WHEN len(ways) = 1 THEN ways[1] END
        {% endcall %}
      WHEN regexp_full_match(t.day, '(19|20)\d{6}') THEN try_strptime(t.day, '%Y%m%d')
      WHEN regexp_matches(t.day, '^\d{4}\D|\D\d{4}$') THEN try_strptime(t.day, {{ values.ONE_WAY_DATES }})
    END,
    '%Y-%m-%d'
  ) || CASE WHEN t.hour = '' THEN '' ELSE
    ' ' || CASE
      WHEN t.half = '' THEN t.hour
      WHEN try_cast(t.hour AS int) BETWEEN 1 AND 12
        THEN (try_cast(t.hour AS int) % 12 + CASE upper(t.half) WHEN 'PM' THEN 12 ELSE 0 END)::string
    END
    || ':' || t.minute || coalesce(nullif(replace(t.second, ',', '.'), ''), ':00')
    || CASE WHEN upper(t.zone) IN ('Z', 'UTC', 'GMT') THEN 'Z' ELSE t.zone END
  END
{% endcall %}
