{# One row if `table` has any. #}
SELECT 1 FROM {{ table.sql }} LIMIT 1
