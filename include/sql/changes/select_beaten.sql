{# The rows of `state` that `winners` beat, as far as their `carried` columns and their key tell. #}
SELECT
{% for column in state.columns | list + ["_batch"] %}
  {{ ("_old_" ~ column) | name ~ " AS " if column in carried }}{{ column | name }}{{ "," if not loop.last }}
{% endfor %}
FROM ({{ winners }}) winners
WHERE {{ "_old__batch" | name }} IS NOT NULL
