{# Stored `rows` as users see them in `relation`: its `columns`, then any `extra` stored ones. #}
SELECT
{% for column in columns %}
  {{ relation.renamed[column] ~ " AS " if column in relation.renamed }}{{ column | name }}{{ "," if extra or not loop.last }}
{% endfor %}
  {{ extra | names }}
FROM ({{ rows }}) stored
{% if relation.where %}
WHERE {{ relation.where }}
{% endif %}
