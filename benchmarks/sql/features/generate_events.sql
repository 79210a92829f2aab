{# Writes `rows` usage events, over ten days, to `file`. #}
COPY (
  SELECT
    't' || range % 200 AS tenant_id,
    TIMESTAMP '2026-01-01' + to_seconds(range * 864000 // {{ rows }}) AS event_ts,
    'event-' || range AS id,
    (hash(range) % 1000000000)::bigint AS payload_value
  FROM range({{ rows }})
) TO {{ file | literal }}
