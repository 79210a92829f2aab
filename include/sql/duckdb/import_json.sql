{# Reads the rows that were fetched from Hive into `file`, which have `columns`. #}
CREATE OR REPLACE TEMPORARY TABLE downloaded AS
SELECT * FROM read_json({{ file | literal }}, format = 'newline_delimited', columns = {
{% for column, type in columns.items() %}
  {{ column | literal }}: {{ type | literal }},
{% endfor %}
})
