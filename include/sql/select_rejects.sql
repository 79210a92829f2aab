{# The rows that `store` rejected. A file that is read again rejects its bad rows again. #}
{% import "engine.sql" as engine with context %}
SELECT DISTINCT
  {{ engine.member("file") }} AS {{ "file" | name }},
  CAST({{ engine.member("line") }} AS bigint) AS {{ "line" | name }},
  {{ engine.member("reason") }} AS {{ "reason" | name }},
  {{ engine.member("text") }} AS {{ "text" | name }}
FROM ({{ engine.notes(store, "rejects") }}) notes
