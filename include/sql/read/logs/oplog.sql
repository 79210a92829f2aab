{# An op-log: row_id, op and op_timestamp. See envelope.sql. #}
{% import "read/logs/envelope.sql" as envelope %}
{% import "read/values.sql" as values %}

{% macro open() %}
SELECT
  *,
  {{ envelope.operation("_in_op") }} AS _op,
  false AS _is_marker,
  {{ envelope.table(inputs, shape) }},
  {{ envelope.time(scan, source, quick) }} AS _time,
  {{ envelope.whole_number("_in_seq", lowest, quick, scan.plain_digits) }}
FROM _scanned
{% endmacro %}

{% macro order(rows) %}
SELECT
  *,
  {{ values.storable("_time", "timestamp") }} AS _op_time,
  _number AS _seq,
  _digits AS _subseq,
  CASE
    {{ envelope.unknown("op", "_in_op", "_op", "a known operation") }}
    {{ envelope.unknown("row_id", "_in_seq", "_seq", "a whole number") }}
    {{ envelope.unknown_time("op_timestamp") }}
  END AS _log_fault
FROM {{ rows }}
{% endmacro %}
