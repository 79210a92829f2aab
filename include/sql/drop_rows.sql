{# Drops the rows of `store` in `scope`, with no delta. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import within %}
DELETE FROM {{ db }}{{ store.table | name }}
WHERE {{ engine.live(store, scope) }} AND {{ within(store.time, scope) }}
