{# The change to `store` since batch `cursor`, which lies in `scope`: `came`, and with
   `removals` the rows that have left; if `net`, only those that were there at the cursor. #}
{% import "engine.sql" as engine with context %}
SELECT {{ store.columns | names }}, 1 AS {{ "_sign" | name }}
FROM ({{ came }}) came WHERE {{ "_batch" | name }} > {{ cursor }}
{% if removals %}
UNION ALL
SELECT {{ store.columns | names }}, -1 AS {{ "_sign" | name }}
FROM ({{ engine.gone(store) }}) gone
WHERE {{ "_gone" | name }} > {{ cursor }}{{ " AND %s <= %d" % ("_batch" | name, cursor) if net }}
{% endif %}
