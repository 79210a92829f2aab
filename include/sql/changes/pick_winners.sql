{# The `newest` rows that come after the `stored` row of their key in `state`, or have none, each
   beside the `carried` columns of the row that it beats. #}
{% from "macros.sql" import same %}
{% set seq, subseq = "_seq" | name, "_subseq" | name %}
SELECT newest.*
{% for column in carried %}
  , stored.{{ column | name }} AS {{ ("_old_" ~ column) | name }}
{% endfor %}
FROM ({{ newest }}) newest
LEFT JOIN ({{ stored }}) stored ON {{ same("newest", "stored", state.key, state.key) }}
WHERE stored.{{ seq }} IS NULL
  OR newest.{{ seq }} > stored.{{ seq }}
  OR newest.{{ seq }} = stored.{{ seq }} AND newest.{{ subseq }} > stored.{{ subseq }}
