{# Writes `rows` operations from `first` on to `file`. The first `users` of a log insert each user.
   Later ones favour some users, who are spread over the table; a tenth are deletes. #}
CREATE MACRO draw(id, salt) AS (hash(id * 16 + salt) % 1000000007) / 1000000007;
COPY (
  WITH operations AS (
    SELECT
      range AS row_id,
      CASE
        WHEN row_id < {{ users }} OR draw(row_id, 0) < 0.1 THEN 'insert'
        WHEN draw(row_id, 0) < 0.2 THEN 'delete'
        ELSE 'update'
      END AS op,
      TIMESTAMP '2026-01-05' + to_seconds(row_id // 250) AS op_timestamp,
      CASE
        WHEN row_id < {{ users }} THEN row_id
        {#- One in twenty is of a user beyond the first ones. #}
        WHEN draw(row_id, 1) < 0.05 THEN {{ users }} + floor({{ users }} / 10 * draw(row_id, 2))::bigint
        ELSE floor({{ users }} * draw(row_id, 2) ** 4)::bigint * 7919 % {{ users }}
      END AS user_id
    FROM range({{ first }}, {{ first + rows }})
  )
  SELECT
    *,
    'First' || floor(5000 * draw(user_id, 3))::int AS first_name,
    'Last' || floor(50000 * draw(user_id, 4))::int AS last_name,
    op_timestamp - to_seconds(floor(3600 * draw(row_id, 5))) AS last_login_time,
    floor(1000 * draw(row_id, 6))::int AS logins
  FROM operations ORDER BY row_id
) TO {{ file | literal }} (FORMAT csv)
