{# Keeps the rows of `select` in a temporary `table`. #}
CREATE TEMPORARY TABLE {{ table | name }} AS
{{ select }}
