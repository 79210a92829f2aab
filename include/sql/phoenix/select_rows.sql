{# The `columns` of the rows of `table` whose `time` lies in `scope`. `dynamic` names a boolean
   column that the table does not declare, or is none. #}
{% from "phoenix/macros.sql" import value, where %}
SELECT {% for column in columns %}{{ value(column) }}{{ ", " if not loop.last }}{% endfor %}

FROM {{ table.sql }}{{ "(%s BOOLEAN)" % dynamic | name if dynamic }}
{{ where(table, time, scope) }}
