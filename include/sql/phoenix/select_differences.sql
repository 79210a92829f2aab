{# For DuckDB: the `wanted` rows that are not `stored`, with `_sign` 1, and with -1 the stored ones
   that are not wanted. In a `shared` table, those without the `mark` are others' own, unless they
   have a wanted `key`. #}
{% from "macros.sql" import same %}
WITH wanted AS (SELECT {{ columns | names }} FROM ({{ wanted }}) signed WHERE _sign > 0),
stored AS (
  SELECT {{ columns | names }} FROM ({{ stored }}) stored
  {% if shared %}
  WHERE {{ mark | name }} OR EXISTS (SELECT 1 FROM wanted WHERE {{ same("stored", "wanted", key) }})
  {% endif %}
)
SELECT *, 1 AS _sign FROM (FROM wanted EXCEPT FROM stored)
UNION ALL
SELECT *, -1 AS _sign FROM (FROM stored EXCEPT FROM wanted)
