{# For DuckDB: the `columns` of the laid-out `rows` that the copy must have. #}
SELECT {{ columns | names }} FROM ({{ rows }}) signed WHERE _sign > 0
