{# Selects the call records that arrive in one hour, a row a routing attempt, the same each time.
   hour: its start; serial: its number; calls: fewer than ten million; seed;
   places: how many geo_ids there are; troubled: the geo_ids where the busiest vendor fails;
   start, end: the part of the hour that is wanted. #}
{% macro draw(salt, subject="call") -%}
(hash(xor(hash({{ seed }}, {{ salt | literal }}), hash({{ subject }}))) / pow(2, 64))
{%- endmacro %}
WITH arrivals AS (
    SELECT
        {{ serial }}::BIGINT * 10000000 + range AS call,
        {{ hour | literal }} + to_milliseconds(range * 3600000 // {{ calls }}) AS arrived_at,
        {{ draw("lateness") }} AS lateness
    FROM range({{ calls }})
), calls AS (
    SELECT
        call,
        CASE
            -- A burst: a switch comes back, and sends ten minutes from up to two days ago.
            WHEN lateness < 0.005 THEN {{ hour | literal }} - to_seconds(
                floor(3600 + 168600 * {{ draw("outage", serial) }} + 600 * {{ draw("delay") }}))
            WHEN lateness < 0.02 THEN arrived_at - to_seconds(floor(3600 * {{ draw("delay") }}))
            ELSE arrived_at
        END AS started_at,
        1 + floor({{ places }} * pow({{ draw("place") }}, 1.4))::INT AS geo_id,
        101 + floor(12 * pow({{ draw("customer") }}, 2))::INT AS cust_id,
        floor(6 * pow({{ draw("vendor") }}, 2))::INT AS first_vendor,
        -- Each attempt has one chance in four of needing another.
        least(5, 1 + floor(ln(1 - {{ draw("attempts") }}) / ln(0.25)))::INT AS attempts
    FROM arrivals
    WHERE arrived_at >= {{ start | literal }} AND arrived_at < {{ end | literal }}
), attempts AS (
    SELECT
        calls.*,
        rte,
        call * 8 + rte AS id,
        7001 + (first_vendor + rte - 1) % 6 AS vend_id,
        rte = attempts AND {{ draw("answer") }} < CASE
            WHEN vend_id = 7001 AND geo_id IN ({{ troubled | join(", ") }}) THEN 0.05
            ELSE 0.56
        END AS connected,
        floor(400 + 2600 * pow({{ draw("pdd", "id") }}, 2))::BIGINT AS e_pdd
    FROM calls JOIN range(1, 6) AS routes (rte) ON rte <= attempts
)
SELECT
    id,
    started_at + to_seconds(2 * (rte - 1)) AS call_ts,
    geo_id,
    cust_id,
    vend_id,
    cust_id * 10 + geo_id % 2 AS cust_rel_id,
    (vend_id - 7000) * 10 + geo_id % 3 AS vend_rel_id,
    rte,
    connected::INT AS cnct,
    (rte < attempts)::INT AS early_event,
    CASE WHEN connected THEN round(6 - 170 * ln(1 - {{ draw("duration") }}), 1) END AS duration,
    e_pdd + 40 + 2000 * (rte - 1) AS i_pdd,
    e_pdd
FROM attempts
ORDER BY id
