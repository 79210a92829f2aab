{# The last operation of each key among the `rows` of `log`, or of each that `keys` selects. #}
{% import "engine.sql" as engine with context %}
{% from "macros.sql" import same %}
{% set key = log.definition.key %}
SELECT {{ log.columns | names }}
FROM (
  SELECT {{ log.columns | names("logged.") }}, row_number() OVER (
    PARTITION BY {{ key | names("logged.") }}
    ORDER BY logged.{{ "_seq" | name }} DESC, logged.{{ "_subseq" | name }} DESC
  ) AS {{ "_place" | name }}
  FROM ({{ rows }}) logged
  {% if keys %}
  {{ engine.semi_join }} ({{ keys }}) wanted ON {{ same("logged", "wanted", key, key) }}
  {% endif %}
) ranked
WHERE {{ "_place" | name }} = 1
