{# Writes an op-log of `rows` operations on `keys` keys to `file`. Some keys are favoured, and a
   tenth of the operations are deletes. #}
CREATE MACRO draw(id, salt) AS (hash(id * 16 + salt) % 1000000007) / 1000000007;
COPY (
  SELECT
    range AS row_id,
    CASE WHEN draw(row_id, 0) < 0.1 THEN 'delete' ELSE 'update' END AS op,
    TIMESTAMP '2026-01-05' + to_seconds(row_id // 250) AS op_timestamp,
    'user' || floor({{ keys }} * draw(row_id, 1) ** 2)::bigint * 7919 % {{ keys }} AS user_id,
    'First' || floor(5000 * draw(row_id, 2))::int AS first_name,
    'Last' || floor(50000 * draw(row_id, 3))::int AS last_name,
    'City' || floor(200 * draw(row_id, 4))::int AS city,
    strftime(op_timestamp, '%c') AS last_login,
    concat_ws(' ', row_id % 9973, row_id % 7717, row_id % 5179) AS ancestor_ids
  FROM range({{ rows }})
) TO {{ file | literal }} (FORMAT csv)
