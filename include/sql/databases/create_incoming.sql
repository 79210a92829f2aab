{# This session's table for the rows, with `columns`, that are to be merged by `key`.
   MySQL joins NULLs only through an index, whose length is limited. #}
{% import "databases/server.sql" as server with context %}
CREATE TEMPORARY TABLE {{ server.this }} (
  {{ server.typed(columns) }}{{ server.key }} {{ server.key_type }} PRIMARY KEY
  {% if key and not server.is_postgres %}
  , INDEX ({% for column in (key | list)[:8] %}{{ column | name }}{{ "(80)" if key[column] == "string" }}{{ ", " if not loop.last }}{% endfor %})
  {% endif %}
) {{ server.options }}
