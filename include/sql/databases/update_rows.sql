{# Sets the `columns` of the rows that `incoming` also has. #}
{% import "databases/server.sql" as server with context %}
{% call server.update_from(incoming, columns) %}copy.{{ server.key }} = incoming.{{ server.key }}{% endcall %}
