{# Debezium's JSON envelope. See envelope.sql. `_subseq` ends in 0 for a snapshot's row, and in 1
   for a change. #}
{% import "read/logs/envelope.sql" as envelope %}
{% import "read/values.sql" as values %}
{% set TIMES = {
  "io.debezium.time.Timestamp": "epoch_ms",
  "org.apache.kafka.connect.data.Timestamp": "epoch_ms",
  "io.debezium.time.MicroTimestamp": "epoch_us",
  "io.debezium.time.NanoTimestamp": "epoch_ns",
} %}
{# The placeholder as bytea and hstore, and in arrays of text, bytea, uuid and integers. #}
{% set BASE64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==" %}
{% set DISGUISES = [
  BASE64, '{"%s":"%s"}' % (placeholder, placeholder), '["%s"]' % placeholder, '["%s"]' % BASE64,
  '["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]', "[%s]" % placeholder.encode() | join(","),
] %}

{# Java's BigDecimal as text: a base64 two's complement integer, and a scale. #}
{% macro decimal(text, scale) -%}
{% call values.let("bytes", "try(hex(from_base64(%s)))" % text) %}
  CASE WHEN strlen(bytes) BETWEEN 2 AND 32 THEN
    try(unhex(lpad(bytes, 32, CASE WHEN bytes >= '8' THEN 'F' ELSE '0' END))::bit::hugeint::string)
    || 'e' || (-try_cast({{ scale }} AS int))::string
  END
{% endcall %}
{%- endmacro %}

{# A column's text, with Debezium's own encodings undone. Text that has none is left as it is. #}
{% macro decoded(field, position) -%}
{% set text = "_image%d" % position %}
{% set described = "list_filter(_types, lambda c: lower(c.field) = lower(%s))[1]" % (field.source | literal) %}
{% set has_schema = scan.format == "json" and "_in_types" in scan.options.found %}
{% set digits = exact_digits(field.type) %}
coalesce(
  {% if field.format == "base64" %}
  {{ decimal(text, digits[1] if digits else 0) }},
  {% elif field.format %}
  {% elif field.type in ("date", "timestamp") %}
  CASE {{ described ~ ".name" if has_schema else "NULL" }}
    {% for name, unit in TIMES.items() if has_schema %}
    WHEN '{{ name }}' THEN {{ values.moment(text, unit, "UTC", quick) }}::string
    {% endfor %}
    WHEN 'io.debezium.time.Date' THEN try(DATE '1970-01-01' + {{ text }}::int)::string
  END,
  {% if field.type == "date" %}
  CASE WHEN regexp_full_match({{ text }}, '-?\d{1,7}') THEN (DATE '1970-01-01' + {{ text }}::int)::string END,
  {% endif %}
  {% elif field.type == "string" %}
  CASE WHEN {{ text }} IN ({{ DISGUISES | map("literal") | join(", ") }}) THEN {{ placeholder | literal }} END,
  {% elif field.type != "boolean" %}
  CASE
    WHEN prefix({{ text }}, '{') THEN
      {{ decimal("try(%s ->> 'value')" % text, "try(%s ->> 'scale')" % text) }}
    {% if has_schema %}
    WHEN {{ described }}.name = 'org.apache.kafka.connect.data.Decimal'
      -- With decimal.format=NUMERIC it is a number, whose digits might pass for base64.
      {% set places = scan.options.found.get("_in%d" % position, []) + scan.options.found.get("_old%d" % position, []) %}
      AND (NOT regexp_full_match({{ text }}, '\d+')
        OR 'VARCHAR' IN json_type(_json, [{{ places | map("literal") | join(", ") or "'/'" }}])) THEN
      {{ decimal(text, described ~ ".parameters.scale") }}
    {% endif %}
  END,
  {% endif %}
  {{ text }}
)
{%- endmacro %}

{% macro open() %}
SELECT
  * REPLACE (
    CASE WHEN NOT _is_marker THEN _fault END AS _fault,
    {% for field in shape.fields %}
    {% if not field.expr %}
    {{ decoded(field, loop.index0) }} AS _in{{ loop.index0 }},
    {% endif %}
    {% endfor %}
  )
FROM (
  SELECT
    *,
    CASE _in_op
      WHEN 'u' THEN 'update' WHEN 'c' THEN 'insert' WHEN 'r' THEN 'insert'
      WHEN 'd' THEN 'delete' WHEN 't' THEN 'truncate'
    END AS _op,
    {% for field in shape.fields %}
    {% if not field.expr %}
    CASE WHEN _in_op = 'd' THEN _old{{ loop.index0 }}::string ELSE _in{{ loop.index0 }}::string END
      AS _image{{ loop.index0 }},
    {% endif %}
    {% endfor %}
    -- Logical messages, transaction and schema events, tombstones and heartbeats.
    CASE
      WHEN _in_op IS NOT NULL THEN _in_op = 'm'
      WHEN _in_status IN ('BEGIN', 'END') OR _in_ddl IS NOT NULL THEN true
      {% if scan.format == "json" %}
      WHEN regexp_full_match(
        coalesce(json_extract(_json, '/payload'), json(_json)), 'null|\{"ts_ms":\d+\}'
      ) THEN true
      {% endif %}
      ELSE false
    END AS _is_marker,
    CASE WHEN _in_table IS NOT NULL THEN concat_ws('.', _in_db, _in_schema, _in_table) END AS _table,
    suffix('.' || lower(_table), '.' || lower({{ shape.log_table | literal }})) AS _is_chosen,
    list_filter(
      try(from_json(_in_types, '[{"field": "string", "fields": [{"field": "string", "name": "string",
        "parameters": {"scale": "string"}}]}]')),
      lambda part: part.field = 'after'
    )[1].fields AS _types
  FROM _scanned
)
{% endmacro %}

{% macro order(rows) %}
SELECT
  *,
  {{ values.storable("_time", "timestamp") }} AS _op_time,
  CASE
    WHEN _in_lsn IS NOT NULL THEN _number
    WHEN _in_file <> '' THEN try_cast(parse_filename(replace(_in_file, '.', '/')) AS bigint)
    WHEN _in_commit_lsn IS NOT NULL THEN 0
    -- An incremental snapshot's rows may have no position.
    WHEN _is_snapshot THEN {{ lowest }}
  END AS _seq,
  CASE
    WHEN _in_lsn IS NOT NULL THEN _digits
    WHEN _in_file <> '' THEN {{ envelope.padded("_in_pos") }} || {{ envelope.padded("coalesce(_in_row, '0')") }}
    WHEN _in_commit_lsn IS NOT NULL THEN
      {{ envelope.lsn("_in_commit_lsn") }}
      || {{ envelope.lsn("coalesce(nullif(_in_change_lsn, 'NULL'), '0')") }}
      || {{ envelope.padded("coalesce(_in_event_serial_no, '0')") }}
    ELSE ''
  END || CASE WHEN _seq = {{ lowest }} THEN '' WHEN _is_snapshot THEN '0' ELSE '1' END AS _subseq,
  CASE
    {{ envelope.unknown("op", "_in_op", "_op", "a known operation") }}
    WHEN _seq IS NULL OR _subseq IS NULL THEN
      'source: it has no position that can be read: lsn; or file, pos and row; or commit_lsn'
  END AS _log_fault
FROM (
  SELECT
    *,
    _in_op = 'r' OR (_in_op = 'c' AND _in_snapshot IN ('true', 'last')) AS _is_snapshot,
    -- Old MySQL snapshots give 0 for a time that they do not know.
    try(make_timestamp(nullif(coalesce(_in_ts_us::bigint, _in_ts_ms::bigint * 1000), 0))) AS _time,
    {{ envelope.whole_number("_in_lsn", lowest, quick) }}
  FROM {{ rows }}
)
{% endmacro %}
