{# A log that is ordered by declared columns. See envelope.sql. Numbers are encoded by their value
   and not by their type, so that a type may widen. #}
{% import "read/logs/envelope.sql" as envelope %}
{% import "read/values.sql" as values %}

{# A number as text that sorts as it does. A negative one has its digits turned round. #}
{% macro number(value) -%}
{% call values.let("_part", "string_split(ltrim(%s::string, '-0') || '.', '.')" % value) %}
  {% set digits = "lpad(strlen(_part[1])::string, 2, '0') || _part[1] || rtrim(_part[2], '0')" %}
  CASE WHEN {{ value }} >= 0 THEN 'P' || {{ digits }} || '.'
  ELSE 'N' || translate({{ digits }}, '0123456789', '9876543210') || '~' END
{% endcall %}
{%- endmacro %}

{% macro as_number(field) -%}
{% if field.type in ("date", "timestamp") %}epoch_us({{ field.name | name }}::timestamp)
{%- elif field.type == "boolean" %}{{ field.name | name }}::int
{%- else %}{{ field.name | name }}{% endif %}
{%- endmacro %}

{% macro as_text(field) -%}
{% set column = field.name | name %}
{% if field.type == "string" %}hex({{ column }}) || '.'
{% elif field.type in ("float", "double") %}
CASE WHEN {{ column }} >= 0 THEN 'P' || hex({{ column }}::double::bit::blob)
ELSE 'N' || hex((~({{ column }}::double::bit))::blob) END
{% else %}{{ number(as_number(field)) }}
{% endif %}
{%- endmacro %}

{% macro open() %}
SELECT
  *,
  {{ envelope.operation("_in_op") if shape.log.op else "'insert'" }} AS _op,
  false AS _is_marker,
  {{ envelope.table(inputs, shape) }}
FROM _scanned
{% endmacro %}

{% macro order(rows) %}
{% set first = shape.fields | selectattr("name", "eq", shape.log.sequence[0]) | first %}
{% set value = as_number(first) %}
SELECT
  *,
  {{ shape.log.time | name if shape.log.time else "NULL" }}::timestamp AS _op_time,
  {% if first.type in ("string", "float", "double") %}
  0 AS _seq,
  {{ as_text(first) }}
  {% elif first.type.startswith("decimal") %}
  CASE WHEN floor({{ value }})::hugeint > {{ lowest }}
    THEN least(floor({{ value }})::hugeint, {{ envelope.HIGHEST }})::bigint END AS _seq,
  CASE WHEN {{ value }} = floor({{ value }}) AND floor({{ value }})::hugeint = _seq THEN ''
    ELSE '~' || {{ as_text(first) }} END
  {% else %}
  CASE WHEN {{ value }} > {{ lowest }} THEN {{ value }} END AS _seq,
  ''
  {% endif %}
  {% for name in shape.log.sequence[1:] %}
  || {{ as_text(shape.fields | selectattr("name", "eq", name) | first) }}
  {% endfor %}
  AS _subseq,
  {% if shape.log.op %}
  CASE {{ envelope.unknown(shape.log.op, "_in_op", "_op", "a known operation") }} END AS _log_fault
  {% else %}
  NULL::string AS _log_fault
  {% endif %}
FROM {{ rows }}
{% endmacro %}
