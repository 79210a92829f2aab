{# Each of the input's `rows` as `rollup` sees it: its groups, and the operand of each part.
   `joined` has the rows of each join. With `signed`, `_sign` is passed on. #}
{% set sign = "_sign" | name %}
{% set origin = {} %}
SELECT
{% for group, sql in rollup.groups.items() %}
  {{ sql }} AS {{ group | name }},
{% endfor %}
{% for part in rollup.parts if part.operand %}
  {{ part.operand }} AS {{ part.name | name }},
{% endfor %}
  {{ sign if signed else "1 AS " ~ sign }}
FROM (
{% if rollup.joins %}
  SELECT input.*
  {% for join in rollup.joins %}
  {% set alias = "joined_%d." % loop.index %}
  {% for column, source in join.columns.items() %}
    {% set _ = origin.update({column: alias ~ source | name}) %}
    , {{ origin[column] }} AS {{ column | name }}
  {% endfor %}
  {% endfor %}
  FROM ({{ rows }}) input
  {% for join in rollup.joins %}
  {% set alias = "joined_%d" % loop.index %}
  LEFT JOIN ({{ joined[loop.index0] }}) {{ alias }} ON
    {% for key, column in join.on.items() %}
    {{ alias }}.{{ key | name }} = {{ origin.get(column, "input." ~ column | name) }}{{ " AND" if not loop.last }}
    {% endfor %}
  {% endfor %}
{% else %}
  {{ rows }}
{% endif %}
) seen
{% if rollup.where %}
WHERE {{ rollup.where }}
{% endif %}
