{# For DuckDB: keeps the rows of `select` in a temporary `table`, in place of any it had. #}
CREATE OR REPLACE TEMPORARY TABLE {{ table | name }} AS {{ select }}
