{# The number of `rejects`, beside each of the last `limit`, with texts of at most `characters`. #}
SELECT
  count(*) OVER () AS rejected,
  {{ ["file", "line"] | names }},
  substr({{ "reason" | name }}, 1, {{ characters }}) AS short_reason,
  substr({{ "text" | name }}, 1, {{ characters }}) AS short_text
FROM ({{ rejects }}) listed
ORDER BY {{ "file" | name }} DESC, {{ "line" | name }} DESC
LIMIT {{ limit }}
