{# The inputs of each Parquet row: as text, or as they are where scan.types says so.
   scan, inputs: as for parse_rows. #}
{% import "read/files.sql" as files %}
{% macro value(steps) -%}
_record.{{ steps[0] | name }}
{%- for step in steps[1:] %}[{{ step | literal if step is string else step + 1 }}]{% endfor %}
{%- endmacro %}
SELECT
  {% for input in inputs %}
  {% set steps, stored = scan.options.found.get(input.name), scan.options.stored.get(input.name) %}
  {% if not steps %}
  NULL::string
  {% elif input.name in scan.types %}
  {{ value(steps) }}
  {% elif stored == "blob" and input.name in ("_in_lsn", "_in_seqval") %}
  hex({{ value(steps) }})
  {% elif stored == "blob" %}
  coalesce(try(decode({{ value(steps) }})), '0x' || hex({{ value(steps) }}))
  {% elif stored in ("struct", "list", "map") %}
  to_json({{ value(steps) }})::string
  {% else %}
  {{ value(steps) }}::string
  {% endif %}
  AS {{ input.name }},
  {% endfor %}
  {{ files.number(scan.parts) }} AS _file,
  NULL::string AS _fault
FROM read_parquet({{ files.paths(scan.parts) }}, hive_partitioning = false) AS _record
