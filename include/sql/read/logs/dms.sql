{# AWS DMS's files. See envelope.sql. `_subseq` ends in 0 for a LOAD file's row and in 1 for a
   change. Without a sequence it is the file's name and a dot, which number_rows.sql completes. #}
{% import "read/logs/envelope.sql" as envelope %}
{% import "read/values.sql" as values %}

{% macro open() %}
SELECT
  *,
  _file IN {{ [-1] + scan.parts | selectattr("is_load") | map(attribute="index") | list }} AS _is_load,
  CASE WHEN _is_load AND _in_op IS NULL THEN 'insert' ELSE {{ envelope.operation("_in_op") }} END AS _op,
  false AS _is_marker,
  {{ envelope.table(inputs, shape) }},
  {{ envelope.time(scan, source, quick) }} AS _time,
  {{ envelope.whole_number("_in_seq", lowest, quick) }}
FROM _scanned
{% endmacro %}

{% macro order(rows) %}
{% set numbered = "_in_seq" in scan.options.found %}
SELECT
  *,
  {{ values.storable("_time", "timestamp") }} AS _op_time,
  _is_load AND coalesce(trim(_in_seq), '') IN ('', '\N', 'NULL') AS _is_start,
  CASE WHEN _is_start THEN {{ lowest }} ELSE {{ "_number" if numbered else 0 }} END AS _seq,
  CASE
    WHEN _is_start THEN ''
    {% if numbered %}
    ELSE _digits || CASE WHEN _is_load THEN '0' ELSE '1' END
    {% else %}
    ELSE [{% for part in scan.parts %}'{{ part.name.encode("utf-8", "surrogateescape").hex() }}.', {% endfor %}][
      list_position({{ scan.parts | map(attribute="index") | list }}, _file)]
    {% endif %}
  END AS _subseq,
  CASE
    {{ envelope.unknown("Op", "_in_op", "_op", "a known operation") }}
    {{ envelope.unknown("AR_H_CHANGE_SEQ", "_in_seq", "_seq", "a whole number") }}
    {{ envelope.unknown_time("AR_H_COMMIT_TIMESTAMP") }}
  END AS _log_fault
FROM {{ rows }}
{% endmacro %}
