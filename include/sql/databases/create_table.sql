{# A copy with `columns`, and `mark` as the comment on its key. #}
{% import "databases/server.sql" as server with context %}
CREATE TABLE {{ server.this }} (
  {{ server.typed(columns) }}{{ server.key_column(mark) }}, PRIMARY KEY ({{ server.key }})
) {{ server.options }}
{{ server.then_comment(mark) }}
