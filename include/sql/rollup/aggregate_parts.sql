{# The parts of `rollup` for each group of projected `rows`. With `signed`, the rows that leave are
   aggregated apart and negated, so that adding all the parts gives the change. #}
{% from "macros.sql" import leading %}
{% set by = rollup.groups | list + (["_sign"] if signed else []) %}
{% set aggregated %}
SELECT {{ leading(by) }}
{% for part in rollup.parts %}
  {{ part.aggregate }} AS {{ part.name | name }}{{ "," if not loop.last }}
{% endfor %}
FROM ({{ rows }}) projected
{{ "GROUP BY " ~ by | names if by }}
{% endset %}
{% if signed %}
SELECT {{ leading(rollup.groups) }}
{% for part in rollup.parts | map(attribute="name") | map("name") %}
  CASE WHEN {{ "_sign" | name }} < 0 THEN -{{ part }} ELSE {{ part }} END AS {{ part }}{{ "," if not loop.last }}
{% endfor %}
FROM ({{ aggregated }}) aggregated
{% else %}
{{ aggregated }}
{% endif %}
