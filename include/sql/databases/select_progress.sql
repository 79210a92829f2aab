{# The progress of the table named `copy` that bears `token`. #}
{% import "databases/server.sql" as server with context %}
SELECT progress FROM {{ server.this }} WHERE table_name = {{ copy | literal }} AND token = {{ token | literal }}
