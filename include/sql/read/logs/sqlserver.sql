{# A SQL Server change table. See envelope.sql. #}
{% import "read/logs/envelope.sql" as envelope %}
{% import "read/values.sql" as values %}

{% macro open() %}
SELECT
  *,
  CASE trim(_in_op) WHEN '1' THEN 'delete' WHEN '2' THEN 'insert' WHEN '4' THEN 'update' END AS _op,
  coalesce(trim(_in_op) = '3', false) AS _is_marker,
  {{ envelope.table(inputs, shape) }},
  {{ envelope.time(scan, source, quick) }} AS _time,
  {{ envelope.lsn("_in_lsn") }} AS _lsn,
  {{ envelope.lsn("_in_seqval") }} AS _seqval,
  -- The functions that query a change table leave the command out, and old rows have NULL.
  CASE WHEN coalesce(trim(_in_command), '') IN ('', '\N', 'NULL') THEN repeat('0', 19)
    ELSE {{ envelope.padded("_in_command") }} END AS _command
FROM _scanned
{% endmacro %}

{% macro order(rows) %}
SELECT
  *,
  {{ values.storable("_time", "timestamp") }} AS _op_time,
  0 AS _seq,
  _lsn || _command || _seqval || trim(_in_op) AS _subseq,
  CASE
    {{ envelope.unknown("__$operation", "_in_op", "_op", "a known operation") }}
    {{ envelope.unknown("__$start_lsn", "_in_lsn", "_lsn", "a hex position") }}
    {{ envelope.unknown("__$seqval", "_in_seqval", "_seqval", "a hex position") }}
    {{ envelope.unknown("__$command_id", "_in_command", "_command", "a whole number") }}
    {{ envelope.unknown_time("tran_end_time") }}
  END AS _log_fault
FROM {{ rows }}
{% endmacro %}
