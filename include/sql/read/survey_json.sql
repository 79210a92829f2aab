{# The different lists of keys in each file's rows.
   parts: the files. pointers: the objects to look at. limit: the longest row. #}
{% import "read/files.sql" as files %}
SELECT file_index, any_value(keys)
FROM (
  SELECT file_index, json_keys(json, [{{ pointers | map("literal") | join(", ") }}]) AS keys
  FROM {{ files.json_lines(parts, limit) }}
)
-- Grouping by the lists themselves takes twice as long.
GROUP BY file_index, hash(keys)
