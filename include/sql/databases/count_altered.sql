{# For each of `columns`, how many values of `incoming` the table did not store exactly. #}
{% import "databases/server.sql" as server with context %}
SELECT
{% for column, type in columns.items() %}
  count(CASE WHEN NOT ({{ server.same(column, type) }}) THEN 1 END){{ "," if not loop.last }}
{% endfor %}
FROM {{ incoming | name }} incoming JOIN {{ server.this }} copy USING ({{ server.key }})
