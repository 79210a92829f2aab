{# Makes the `rollup` again. #}
{% from "parts.sql" import summarise %}
CREATE OR REPLACE TABLE cdr_summary AS {{ summarise(rollup, "cdr_fact") }} ORDER BY call_ts
