{# Gives another's table a key for Retally's rows, with `mark` as its comment. #}
{% import "databases/server.sql" as server with context %}
ALTER TABLE {{ server.this }} ADD {{ server.key_column(mark, nullable=true) }}, ADD UNIQUE ({{ server.key }})
{{ server.then_comment(mark) }}
