{# The rows that were written to `file` as JSON lines, which have `columns`. #}
SELECT * FROM read_json({{ file | literal }}, format = 'newline_delimited', columns = {
{% for column, type in columns.items() %}
  {{ column | literal }}: {{ type | literal }},
{% endfor %}
})
