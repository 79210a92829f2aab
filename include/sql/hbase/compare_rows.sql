{# The rows that only the SELECTs in `wanted` have, with `_sign` 1, or only those in `found`, with -1. #}
SELECT "table", row_key, sum(_sign)::int AS _sign, cells
FROM (
  SELECT *, 1 AS _sign FROM ({{ wanted | join(" UNION ALL ") }})
  UNION ALL
  SELECT *, -1 FROM ({{ found | join(" UNION ALL ") }})
)
GROUP BY "table", row_key, cells
HAVING sum(_sign) <> 0
