{# The inputs of each row of delimited files, as text. scan, inputs: as for parse_rows. #}
{% import "read/files.sql" as files %}
{% set layout, found = scan.options.layout, scan.options.found %}
{% set width = layout.names | length %}
SELECT
  {% for input in inputs %}
  {{ "c%d" % found[input.name] if input.name in found else "NULL::string" }} AS {{ input.name }},
  {% endfor %}
  {{ "c%d::int" % (width + layout.tidied) if scan.pool else files.number(scan.parts) }} AS _file,
  {{ "c%d" % width if layout.tidied else "NULL::string" }} AS _fault
FROM read_csv(
  {{ scan.pool | string | literal if scan.pool else files.paths(scan.parts) }},
  auto_detect = false, header = {{ layout.skip > 0 and not scan.pool }}, delim = {{ layout.delimiter | literal }},
  quote = '"', escape = '"', allow_quoted_nulls = false, compression = 'none',
  hive_partitioning = false,
  {% if layout.tidied %}
  new_line = '\n', max_line_size = {{ scan.options.limit * 5 }},
  {% else %}
  max_line_size = {{ scan.options.limit }},
  {% endif %}
  columns = {
    {% for i in range(width + layout.tidied + (scan.pool is not none)) %}c{{ i }}: 'string', {% endfor %}
  }
)
{% if not layout.tidied %}
-- A row of only spaces and separators is not a row.
WHERE CASE
  WHEN c{{ found.values() | first | default(0) }} >= '!' THEN true
  ELSE regexp_matches(concat({% for i in range(width) %}c{{ i }}, {% endfor %}''), '[^ \t]')
END
{% endif %}
