{# Writes the call records that arrive in `hour` to `file`. Each hour from `start` has `rows` of
   them, over `geographies` places. 1.5% miss their own file, and 0.5% are up to 48 hours late:
   each by its own delay or, with `bursts`, those of six minutes of an hour together. #}
{% set far = "(place % 20 = 0 AND place < " ~ rows // 10 ~ ")" if bursts else "place % 200 = 0" %}
{% set near = "place % 200 IN (1, 2, 3)" %}
CREATE MACRO draw(id, salt) AS (hash(id * 16 + salt) % 1000000) / 1000000;
COPY (
  WITH places AS MATERIALIZED (SELECT range AS place FROM range({{ rows }})),
  arrivals AS (
    SELECT {{ hour }} AS hour, place FROM places WHERE NOT ({{ far }} OR {{ near }})
    UNION ALL
    SELECT {{ hour }} - 1, place FROM places WHERE {{ near }}
    UNION ALL
    SELECT hour, place
    FROM (FROM places WHERE {{ far }}), range(greatest(0, {{ hour }} - 48), {{ hour }}) hours(hour)
    {%- if bursts %}
    WHERE hour + 48 - hour * 6 % 48 = {{ hour }}
    {%- else %}
    WHERE hour + 1 + floor(48 * draw(hour * {{ rows }} + place, 0)) = {{ hour }}
    {%- endif %}
  ),
  attempts AS (
    SELECT
      hour::bigint * {{ rows }} + place AS id,
      {{ start | literal }}::timestamp + to_seconds(hour * 3600 + place * 3600 // {{ rows }}) AS call_ts,
      1 + floor({{ geographies }} * draw(id, 1) ** 1.5)::int AS geo_id,
      100 + floor(5 * draw(id, 2))::int AS cust_id,
      9100 + floor(4 * draw(id, 3))::int AS vend_id,
      (draw(id, 4) < 0.25)::int AS early_event,
      (early_event = 0 AND draw(id, 5) < 0.55)::int AS cnct
    FROM arrivals WHERE hour >= 0
  )
  SELECT
    id, call_ts, geo_id, cust_id, vend_id,
    cust_id * 10 + geo_id % 3 AS cust_rel_id,
    vend_id * 2 + geo_id % 2 AS vend_rel_id,
    1 + floor(log(0.25, 1 - draw(id, 6)))::int AS rte,
    cnct, early_event,
    cnct * round(1 - 150 * ln(1 - draw(id, 7)), 1) AS duration,
    20 + floor(200 * draw(id, 8))::int AS i_pdd,
    500 + floor(5000 * draw(id, 9))::int AS e_pdd
  FROM attempts ORDER BY id
) TO {{ file | literal }} (FORMAT csv)
