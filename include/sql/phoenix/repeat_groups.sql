{# For DuckDB: each of `rows` as many times as it has events, which `count` tells. Only the first
   has the `partials`, so that they are added once. #}
SELECT {% for column in grain %}{{ column | name }}, {% endfor %}

{% for column in partials | map("name") %}
  CASE WHEN _repeat = 0 THEN {{ column }} END AS {{ column }}{{ "," if not loop.last }}
{% endfor %}
FROM (SELECT *, unnest(range({{ count | name }})) AS _repeat FROM ({{ rows }}) grouped) repeated
