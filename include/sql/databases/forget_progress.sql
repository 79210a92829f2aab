{# Deletes the progress of the table named `copy` that bore `token`. #}
{% import "databases/server.sql" as server with context %}
DELETE FROM {{ server.this }} WHERE table_name = {{ copy | literal }} AND token = {{ token | literal }}
