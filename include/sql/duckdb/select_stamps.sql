{# The name and comment of every table and view. #}
SELECT table_name, coalesce(comment, '') FROM duckdb_tables()
WHERE database_name = current_database() AND schema_name = 'main'
UNION ALL
SELECT view_name, coalesce(comment, '') FROM duckdb_views()
WHERE database_name = current_database() AND schema_name = 'main'
