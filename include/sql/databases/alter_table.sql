{# Gives a copy its `added` and `retyped` columns, empty, and a new `mark`. Takes its `dropped` ones. #}
{% import "databases/server.sql" as server with context %}
ALTER TABLE {{ server.this }}
{% for column in dropped %}
  DROP COLUMN {{ column | name }},
{% endfor %}
{% for column, type in retyped.items() %}
  {{ ("ALTER %s TYPE %s USING NULL" if server.is_postgres else "MODIFY %s %s") % (column | name, server.type(type)) }},
{% endfor %}
{% for column, type in added.items() %}
  ADD COLUMN {{ column | name }} {{ server.type(type) }},
{% endfor %}
  {{ "ALTER %s SET NOT NULL" % server.key if server.is_postgres else "MODIFY " ~ server.key_column(mark) }}
{{ server.then_comment(mark) }}
