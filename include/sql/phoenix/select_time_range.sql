{# The first `time` of the rows of `table` in `scope`, and the last one that is not after `now`. #}
{% from "phoenix/macros.sql" import value, where %}
SELECT MIN({{ value(time) }}), MAX(CASE WHEN TO_NUMBER({{ time.name | name }}) <= {{ time.number(now) }} THEN {{ value(time) }} END)
FROM {{ table.sql }}
{{ where(table, time, scope) }}
