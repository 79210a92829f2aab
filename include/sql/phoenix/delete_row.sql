{# Deletes a row of `table`. `tests` pairs each column of the key with how its value is given:
   `null`; `equal`, as one parameter; or, for a time with a fraction of a millisecond, `between`,
   as the milliseconds on each side of it and then its number. #}
{% from "phoenix/macros.sql" import value %}
DELETE FROM {{ table.sql }} WHERE
{% for column, test in tests %}
  {% set quoted, given = column.name | name, column.parser ~ "(?)" if column.is_time else "?" %}
  {% if test == "null" %}
  {{ quoted }} IS NULL
  {%- elif test == "equal" %}
  {{ quoted }} = {{ given }}
  {%- else %}
  {{ quoted }} >= {{ given }} AND {{ quoted }} < {{ given }} AND {{ value(column) }} = ?
  {%- endif %}{{ " AND" if not loop.last }}
{% endfor %}
