{# Signed `rows` with the versions of each `key` together, and the one that stays last. #}
{% from "macros.sql" import leading %}
SELECT * FROM ({{ rows }}) signed ORDER BY {{ leading(key) }} _sign
