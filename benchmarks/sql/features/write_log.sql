{# Writes the op-log in `files` of `columns` to `file`, as the format `log` has it. #}
{% from "parts.sql" import read %}
{% set own = "user_id, first_name, last_name, last_login_time, logins" %}
COPY (
  SELECT
  {% if log == "debezium" %}
    CASE WHEN op = 'delete' THEN {'user_id': user_id} END AS before,
    CASE WHEN op <> 'delete' THEN struct_pack({{ own }}) END AS after,
    {'connector': 'postgresql', 'table': 'users', 'lsn': row_id, 'ts_ms': epoch_ms(op_timestamp)} AS source,
    replace(op[1], 'i', 'c') AS op
  {% elif log == "dms" %}
    upper(op[1]) AS Op, strftime(op_timestamp, '%Y%m%d%H%M%S') || lpad(row_id::string, 21, '0') AS AR_H_CHANGE_SEQ,
    {{ own }}
  {% elif log == "sqlserver" %}
    printf('0x%020X', row_id) AS "__$start_lsn", printf('0x%020X', row_id) AS "__$seqval",
    CASE op WHEN 'delete' THEN 1 WHEN 'insert' THEN 2 ELSE 4 END AS "__$operation", {{ own }}
  {% else %}
    *
  {% endif %}
  FROM {{ read(files, columns) }}
) TO {{ file | literal }}
