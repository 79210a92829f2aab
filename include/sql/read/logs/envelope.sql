{# Macros that the change-log formats share. Each format defines two:

   open(): `_scanned` with `_op`, `_is_marker` (not an operation), `_table` and `_is_chosen`.
   order(rows): the typed rows with `_op_time`, `_seq`, `_subseq` and `_log_fault`.

   Operations are ordered by `_seq`, then by the bytes of `_subseq`. The pair is stored, so the
   way it is worked out must never change. #}
{% import "read/values.sql" as values %}
{% set HIGHEST = 9223372036854775807 %}

{% macro operation(text) -%}
CASE
  {% for word in (text, "lower(%s)" % values.trimmed(text)) %}
  {% for op in ("update", "insert", "delete") %}
  WHEN {{ word }} = '{{ op[0] | upper if word == text else op[0] }}' OR {{ word }} = '{{ op }}'
    OR {{ word }} = '{{ {"insert": 1, "update": 2, "delete": 3}[op] }}' THEN '{{ op }}'
  {% endfor %}
  {% endfor %}
END
{%- endmacro %}

{% macro table(inputs, shape) -%}
{{ "_in_table" if inputs | selectattr("name", "eq", "_in_table") | list else "NULL::string" }} AS _table,
lower(_table) = lower({{ shape.log_table | literal }}) AS _is_chosen
{%- endmacro %}

{% macro time(scan, source, quick) -%}
{{ values.typed("_in_time", {"type": "timestamp", "format": none}, scan.types.get("_in_time"), scan, source, none, quick) }}
{%- endmacro %}

{# WHEN clauses that name a field of the envelope whose value could not be read. #}
{% macro unknown(label, text, result, what) -%}
WHEN {{ result }} IS NULL THEN {{ label | literal }} || ': ' || coalesce(
  {{ values.quoted(text) }} || ' is not {{ what }}', 'it is empty, but every row needs it')
{%- endmacro %}

{% macro unknown_time(label) -%}
WHEN CASE WHEN _op_time IS NULL THEN {{ values.trimmed("_in_time::string") }} NOT IN ('', '\N') END
  THEN {{ label | literal }} || ': ' || {{ values.quoted("_in_time") }} || ' does not fit timestamp'
{%- endmacro %}

{# Digits as text that sorts as their number does, however long: their count comes first. #}
{% macro sortable(digits) -%}
lpad(strlen({{ digits }})::string, 7, '0') || {{ digits }}
{%- endmacro %}

{# The pair for a whole number of any length: itself while it fits, then its digits. #}
{% macro whole_number(text, lowest, quick, plain_digits=false) -%}
{% if quick and plain_digits %}
CASE WHEN {{ text }}::bigint > {{ lowest }} THEN {{ text }}::bigint END AS _number, '' AS _digits
{% else %}
{% set digits = "regexp_extract(%s, '^\\s*0*(\\d{19,})\\s*$', 1)" % text %}
{# DMS's have 35 digits, and a cast that fails is slow. #}
CASE WHEN strlen({{ text }}) > 19 THEN regexp_full_match({{ text }}, '[1-9]\d+') END AS _is_long,
CASE WHEN _is_long THEN NULL ELSE {{ values.exact(text, "bigint", 0, quick=quick) }} END AS _small,
CASE
  WHEN _is_long THEN {{ text }}
  WHEN _small IS NULL AND try_cast({{ text }} AS bigint) IS NULL THEN nullif({{ digits }}, '')
END AS _large,
CASE WHEN _small > {{ lowest }} THEN _small WHEN _large IS NOT NULL THEN {{ HIGHEST }} END AS _number,
CASE WHEN _large IS NULL THEN '' ELSE '~' || {{ sortable("_large") }} END AS _digits
{% endif %}
{%- endmacro %}

{# A SQL Server log position, with or without 0x and colons, as 20 hex digits. #}
{% macro lsn(text) -%}
{% set hex = "replace(replace(upper(trim(%s)), '0X', ''), ':', '')" % text %}
CASE WHEN regexp_full_match({{ text }}, '0x[0-9A-F]{20}') THEN {{ text }}[3:]
  WHEN regexp_full_match({{ text }}, '\s*(0[xX])?([[:xdigit:]]{1,20}|[[:xdigit:]]{8}:[[:xdigit:]]{8}:[[:xdigit:]]{4})\s*')
  THEN lpad({{ hex }}, 20, '0') END
{%- endmacro %}

{# A count from 0 as 19 digits. #}
{% macro padded(text) -%}
{% set number = "try_cast(%s AS bigint)" % text %}
CASE WHEN {{ number }} >= 0 AND {{ number }}::string = trim({{ text }}) THEN lpad({{ number }}::string, 19, '0') END
{%- endmacro %}
