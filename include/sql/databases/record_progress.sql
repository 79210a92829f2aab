{# Sets the progress of the table named `copy` that bears `token` to `note`. #}
{% import "databases/server.sql" as server with context %}
INSERT INTO {{ server.this }} (table_name, token, progress)
VALUES ({{ copy | literal }}, {{ token | literal }}, {{ note | literal }})
{{ server.overwriting(["table_name", "token"], ["progress"]) }}
