{# One row, if there are any `rows`. #}
SELECT 1 FROM ({{ rows }}) found LIMIT 1
