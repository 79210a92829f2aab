{# Signed `rows`, with exactly the columns and types of a delta of `store`. #}
SELECT
{% for column, type in store.columns.items() %}
  CAST({{ column | name }} AS {{ type }}) AS {{ column | name }},
{% endfor %}
  CAST({{ "_batch" | name }} AS bigint) AS {{ "_batch" | name }},
  CAST({{ "_sign" | name }} AS int) AS {{ "_sign" | name }}
FROM ({{ rows }}) signed
