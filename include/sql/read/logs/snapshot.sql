{# Starting rows, which have no envelope. See envelope.sql. #}

{% macro open() %}
SELECT *, 'insert' AS _op, false AS _is_marker, NULL::string AS _table, true AS _is_chosen
FROM _scanned
{% endmacro %}

{% macro order(rows) %}
SELECT *, NULL::timestamp AS _op_time, {{ lowest }} AS _seq, '' AS _subseq, NULL::string AS _log_fault
FROM {{ rows }}
{% endmacro %}
