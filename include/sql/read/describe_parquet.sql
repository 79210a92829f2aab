{# Each Parquet file's path and schema. parts: the files. #}
{% import "read/files.sql" as files %}
SELECT
  file_name,
  list((name, type, repetition_type, num_children, converted_type, scale, precision, logical_type)
    ORDER BY column_id)::string
FROM parquet_schema({{ files.paths(parts) }})
GROUP BY file_name
