{# Adds the new calls in `files` of `columns`, and keeps an `hourly` rollup: by state, which folds,
   if there are `places`; else with measures that must be recomputed in the touched hours. #}
{% from "parts.sql" import read, typed %}
{% set hour = "date_trunc('hour', call_ts)" %}
BEGIN;
CREATE TABLE IF NOT EXISTS cdr_fact ({{ typed(columns) }});
{% include "parse_file.sql" %};
DELETE FROM batch USING (SELECT id, call_ts FROM cdr_fact SEMI JOIN batch USING (id)) repeats
WHERE batch.id = repeats.id AND batch.call_ts = repeats.call_ts;
INSERT INTO cdr_fact FROM batch;
{% if places %}
CREATE TABLE IF NOT EXISTS places AS FROM {{ read([places], {"geo_id": "int", "state": "string"}) }};
CREATE TABLE IF NOT EXISTS hourly (call_ts timestamp, state string, cnt bigint, connects bigint);
MERGE INTO hourly USING (
  SELECT {{ hour }} AS call_ts, state, count(*) AS cnt, sum(cnct) AS connects
  FROM batch LEFT JOIN places USING (geo_id) GROUP BY ALL
) delta USING (call_ts, state)
WHEN MATCHED THEN UPDATE SET cnt = hourly.cnt + delta.cnt, connects = hourly.connects + delta.connects
WHEN NOT MATCHED THEN INSERT;
{% else %}
CREATE TABLE IF NOT EXISTS hourly (call_ts timestamp, vend_id smallint, places bigint, median double);
DELETE FROM hourly WHERE call_ts IN (SELECT {{ hour }} FROM batch);
INSERT INTO hourly SELECT {{ hour }}, vend_id, count(DISTINCT geo_id), quantile_cont(e_pdd, 0.5)
FROM cdr_fact WHERE {{ hour }} IN (SELECT {{ hour }} FROM batch) GROUP BY ALL;
{% endif %}
COMMIT
