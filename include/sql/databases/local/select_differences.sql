{# The `columns` of what only the keyed `rows` have, with `_sign` 1, and of what only the copy has
   `held`, with -1. #}
WITH
  wanted AS (SELECT {{ columns | names }}, _key FROM ({{ rows }}) WHERE _sign > 0),
  held AS ({{ held or "FROM wanted LIMIT 0" }})
SELECT {{ columns | names }}, 1 AS _sign FROM (FROM wanted EXCEPT ALL FROM held)
UNION ALL
SELECT {{ columns | names }}, -1 FROM (FROM held EXCEPT ALL FROM wanted)
