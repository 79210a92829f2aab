{# Reads `files` in the format `log` into memory, as an op-log of `columns`. `own` are the table's. #}
{% from "parts.sql" import read, typed %}
CREATE TEMP TABLE batch AS
{% if log == "debezium" %}
SELECT source.lsn AS row_id, if(op = 'd', 'delete', op) AS op, epoch_ms(source.ts_ms) AS op_timestamp,
  coalesce(after.user_id, before.user_id) AS user_id, after.* EXCLUDE (user_id)
FROM {{ read(files, {
  "before": "struct(user_id bigint)", "after": "struct(%s)" % typed(own),
  "source": "struct(lsn bigint, ts_ms bigint)", "op": "string"}) }}
{% elif log == "dms" %}
SELECT seq[15:]::bigint AS row_id, if(op = 'D', 'delete', op) AS op, NULL AS op_timestamp, * EXCLUDE (op, seq)
FROM {{ read(files, dict(op="string", seq="string", **own)) }}
{% elif log == "sqlserver" %}
SELECT lsn::bigint AS row_id, if(op = 1, 'delete', 'update') AS op, NULL AS op_timestamp, * EXCLUDE (lsn, seq, op)
FROM {{ read(files, dict(lsn="string", seq="string", op="int", **own)) }}
{% else %}
FROM {{ read(files, columns) }}
{% endif %}
