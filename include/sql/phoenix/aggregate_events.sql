{# The events of `table` whose `time` lies in `scope`: the columns of `grain`, then `partials`,
   which are pairs of a function and its column. Unless `grouped`, each event is a group of one.
   `step` is how many seconds of `time` a group may span, if its time is not needed exactly;
   `step_before_1970` is the same for earlier times. #}
{% from "phoenix/macros.sql" import value, where %}
{% macro floored(seconds) %}FLOOR(TO_NUMBER({{ time.name | name }}) / {{ seconds * 1000 }}) * {{ seconds * 1000 }}{% endmacro %}
{# Phoenix parts a group's values with NUL, so it garbles text that has one. #}
{% macro nul_in(column) %}INSTR({{ column.name | name }}, '{{ "\x00" }}'){% endmacro %}
{% set texts = grain | selectattr("held", "eq", "string") | list if grouped else [] %}
{% set groups %}
{% for column in grain %}
  {% if column in texts %}
  CASE WHEN {{ nul_in(column) }} = 0 THEN {{ value(column) }} END
  {%- elif not (step and column == time) %}
  {{ value(column) }}
  {%- elif step == step_before_1970 %}
  {{ floored(step) }}
  {%- else %}
  CASE WHEN TO_NUMBER({{ time.name | name }}) < 0 THEN {{ floored(step_before_1970) }} ELSE {{ floored(step) }} END
  {%- endif %}{{ "," if not loop.last }}
{% endfor %}
{% endset %}
SELECT {{ groups ~ "," if grain }}
{% for function, column in partials %}
  {% if not grouped and function == "count" %}
  {{ "CASE WHEN %s IS NULL THEN 0 ELSE 1 END" % column.name | name if column else 1 }},
  {% elif not grouped %}
  {{ value(column) }},
  {% elif function == "count" %}
  COUNT({{ column.name | name if column else "*" }}),
  {% elif function == "sum" and column.held == "bigint" %}
  {# A sum of BIGINT would wrap in silence. #}
  SUM(CAST({{ column.name | name }} AS DECIMAL)),
  {% else %}
  {{ function | upper }}({{ value(column) }}),
  {% endif %}
{% endfor %}
  {% for column in texts %}COALESCE(MAX({{ nul_in(column) }}), 0) + {% endfor %}0 AS "garbled"
FROM {{ table.sql }}
{{ where(table, time, scope) }}
{{ "GROUP BY " ~ groups if grouped and grain }}
