{# The `rollup` as a SQLMesh model from `start`, which redoes `lookback` hours in each run. #}
{% from "parts.sql" import summarise, typed %}
MODEL (
  name reports.cdr_summary,
  kind INCREMENTAL_BY_TIME_RANGE (time_column call_ts, lookback {{ lookback }}),
  start '{{ start }}',
  cron '@hourly',
  columns ({{ typed(rollup.types) }})
);
{{ summarise(rollup, "main.cdr_fact WHERE call_ts BETWEEN @start_ts AND @end_ts") }}
