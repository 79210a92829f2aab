{# The number of `rows`. #}
SELECT count(*) FROM ({{ rows }}) counted
