{# A Parquet `file` of `rows` events, from number `first`, each in an hour and tenant of its own. #}
COPY (
  SELECT
    TIMESTAMP '2026-01-01' + to_hours(n // 5000) AS event_ts,
    'tenant-' || substr(md5((n % 5000)::string), 1, 12) AS tenant,
    (hash(n, {{ first }}) % 1000000000)::bigint AS uploaded,
    (hash(n, {{ first }}, 1) % 1000000)::bigint AS deleted,
    (hash(n, {{ first }}, 2) % 1000000 / 100)::decimal(9,2) AS charge,
    (hash(n, {{ first }}, 3) % 100000 / 64)::double AS seconds
  FROM range({{ first }}, {{ first + rows }}) numbers (n)
) TO {{ file | literal }} (FORMAT parquet)
