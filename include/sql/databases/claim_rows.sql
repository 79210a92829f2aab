{# Takes over the rows of an adopted table that have exactly the `key` of a row in `incoming`. #}
{% import "databases/server.sql" as server with context %}
{% call server.update_from(incoming, ["_key"]) %}
  copy.{{ server.key }} IS NULL
  {% for column, type in key.items() %}
  AND {{ server.same(column, type) }}
  {% endfor %}
{% endcall %}
