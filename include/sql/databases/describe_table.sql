{# Each column's name, type and comment, and whether it is nullable, generated and first in an index. #}
{% import "databases/server.sql" as server with context %}
{% if server.is_postgres %}
SELECT
  attname, format_type(coalesce(nullif(typbasetype, 0), atttypid), NULL), col_description(attrelid, attnum),
  NOT attnotnull, attgenerated <> '',
  EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indkey[0] = attnum AND indpred IS NULL)
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = to_regclass({{ server.this | string | literal }}) AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
{% else %}
SELECT
  column_name, CAST(data_type AS char), CAST(column_comment AS char),
  is_nullable = 'YES', coalesce(generation_expression, '') <> '',
  column_name IN (
    SELECT column_name FROM information_schema.statistics WHERE {{ server.in_catalog() }} AND seq_in_index = 1
  )
FROM information_schema.columns
WHERE {{ server.in_catalog() }}
ORDER BY ordinal_position
{% endif %}
