{# The operations in `log` as users see them, each ranked within its `key`. #}
SELECT
  {{ "_op" | name }} AS op,
  {{ "_op_time" | name }} AS op_time,
  CAST(CASE WHEN {{ "_op" | name }} <> 'truncate'
    THEN row_number() OVER (PARTITION BY {{ key | names }} ORDER BY {{ ["_seq", "_subseq"] | names }})
  END AS bigint) AS op_rank,
  {{ columns | names }}
FROM ({{ log }}) operations
