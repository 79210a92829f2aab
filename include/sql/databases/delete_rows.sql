{# Deletes the rows with `keys`, a comma list of literals. #}
{% import "databases/server.sql" as server with context %}
DELETE FROM {{ server.this }} WHERE {{ server.key }} IN ({{ keys }})
