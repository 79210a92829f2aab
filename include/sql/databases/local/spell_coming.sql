{# Each of the keyed `rows` that comes, as an item for VALUES: its `columns`, then its key. #}
SELECT concat(
  '(',
  {% for column, type in columns.items() %}
  {% if type == "string" %}
  coalesce('''' || replace({{ column | name }}, '''', '''''') || '''', 'NULL'), ',',
  {% elif type in ("date", "timestamp") %}
  coalesce('''' || {{ column | name }} || '''', 'NULL'), ',',
  {% else %}
  coalesce({{ column | name }}::string, 'NULL'), ',',
  {% endif %}
  {% endfor %}
  '''', _key, ''')'
)
FROM ({{ rows }}) WHERE _sign > 0
ORDER BY _key
