{# For DuckDB: why Phoenix's `column` cannot hold the value of `source`, or NULL if it can. #}
{% macro misfit(layout, source, column) %}
{% set value, type = source | name, layout.relation.columns[source] %}
{% set in_key = column.name in layout.table.key %}
CASE
  WHEN {{ value }} IS NULL THEN {{ "NULL" if column.nullable else "'the column takes no NULL'" }}
{% if type == "string" %}
  {% if not (layout.empties and column.nullable and (layout.digest or not in_key)) %}
  WHEN {{ value }} = '' THEN 'Phoenix would store it as NULL'
  {% endif %}
  {% if in_key %}
  WHEN contains({{ value }}, chr(0)) THEN 'a key cannot have the character NUL'
  WHEN strlen({{ value }}) > {{ layout.longest_key_part }} THEN 'it is too long for a key'
  {% endif %}
  WHEN strlen({{ value }}) > 10000000 THEN 'a value may have at most 10 MB'
  {% if column.size %}
  WHEN length({{ value }}) > {{ column.size }} THEN 'it is too long'
  {% endif %}
  {% if column.type == "CHAR" %}
  WHEN strlen({{ value }}) > length({{ value }}) OR ends_with({{ value }}, ' ') THEN 'CHAR holds only ASCII, and drops spaces at the end'
  {% endif %}
{% elif column.is_time %}
  {% if column.is_unsigned or column.name == layout.table.row_timestamp %}
  WHEN year({{ value }}) < 1970 THEN 'it is before 1970'
  {% elif in_key %}
  WHEN year({{ value }}) < 1583 THEN 'in a key, Phoenix would find it by the Julian calendar'
  {% endif %}
  WHEN microsecond({{ value }}) % 1000 > 0 {{ "AND year(%s) < 1970" % value if column.parser == "TO_TIMESTAMP" }} THEN 'Phoenix would cut it to milliseconds'
{% elif type != "boolean" %}
  {% if type in ("float", "double") %}
  WHEN NOT isfinite({{ value }}) THEN 'the query server takes only finite numbers'
  {% endif %}
  {% if column.is_unsigned %}
  WHEN {{ value }} < 0 THEN 'it is negative'
  {% endif %}
  {% if column.held and column.held != type %}
  WHEN TRY_CAST(TRY_CAST({{ value }} AS {{ column.held }}) AS {{ type }}) IS DISTINCT FROM {{ value }} THEN 'it has too many digits'
  {% endif %}
{% endif %}
END
{%- endmacro %}
