{# The net change to `store` since batch `cursor`, which lies in `scope`: `came`, and with
   `removals` the rows that were there then and have left. #}
{% import "engine.sql" as engine with context %}
SELECT {{ store.columns | names }}, 1 AS {{ "_sign" | name }}
FROM ({{ came }}) came WHERE {{ "_batch" | name }} > {{ cursor }}
{% if removals %}
UNION ALL
SELECT {{ store.columns | names }}, -1 AS {{ "_sign" | name }}
FROM ({{ engine.gone(store) }}) gone
WHERE {{ "_gone" | name }} > {{ cursor }} AND {{ "_batch" | name }} <= {{ cursor }}
{% endif %}
