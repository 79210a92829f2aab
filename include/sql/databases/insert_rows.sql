{# Adds the rows, with `columns`, that only `incoming` has. #}
{% import "databases/server.sql" as server with context %}
INSERT INTO {{ server.this }} ({{ columns | names }}, {{ server.key }})
SELECT {{ columns | names }}, {{ server.key }} FROM {{ incoming | name }} incoming
WHERE NOT EXISTS (SELECT 1 FROM {{ server.this }} copy WHERE copy.{{ server.key }} = incoming.{{ server.key }})
