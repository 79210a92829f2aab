{# For DuckDB: each `key` that the copy may hold, by `held`, and that none of the laid-out `rows`
   that come has. #}
{% from "macros.sql" import same %}
SELECT DISTINCT {{ key | names }} FROM ({{ held }}) held
ANTI JOIN (SELECT * FROM ({{ rows }}) signed WHERE _sign > 0) coming ON {{ same("held", "coming", key) }}
