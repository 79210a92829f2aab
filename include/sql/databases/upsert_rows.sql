{# Writes `values`, a comma list of rows that each have `columns` and then a key. #}
{% import "databases/server.sql" as server with context %}
INSERT INTO {{ server.this }} ({{ columns | names }}, {{ server.key }}) VALUES {{ values }}
{{ server.overwriting(["_key"], columns) }}
