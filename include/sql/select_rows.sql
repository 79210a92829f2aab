{# The rows of `store` that lie in `scope` and meet `where`. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import within %}
SELECT * FROM {{ db }}{{ store.table | name }}
WHERE {{ engine.live(store, scope) }} AND {{ within(store.time, scope) }}{{ " AND (%s)" % where if where }}
