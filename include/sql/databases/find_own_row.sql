{# A row if the copy has any that Retally wrote. #}
{% import "databases/server.sql" as server with context %}
SELECT 1 FROM {{ server.this }} WHERE {{ server.key }} > '' LIMIT 1
