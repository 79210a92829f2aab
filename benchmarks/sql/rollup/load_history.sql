{# Loads `files`, and makes their `rollup`. #}
{% from "parts.sql" import summarise %}
{% include "rollup/load_calls.sql" %};
CREATE TABLE cdr_summary AS {{ summarise(rollup, "cdr_fact") }} ORDER BY call_ts
