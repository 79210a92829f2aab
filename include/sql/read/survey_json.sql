{# The different lists of keys in each file's rows.
   parts: the files. pointers: the objects to look at. limit: the longest row. #}
{% import "read/files.sql" as files %}
SELECT DISTINCT
  file_index,
  json_keys(json, [{{ pointers | map("literal") | join(", ") }}])
FROM {{ files.json_lines(parts, limit) }}
