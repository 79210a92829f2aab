{# The signed `rows` of each `key` that has one that leaves, together, with the one that stays last.
   With `fresh`, all the others instead, which need no sort. #}
{% from "macros.sql" import leading, same %}
SELECT * FROM ({{ rows }}) signed
{{ "ANTI" if fresh else "SEMI" }} JOIN (SELECT * FROM ({{ rows }}) WHERE _sign < 0) leaving
ON {{ same("signed", "leaving", key) }}
{% if not fresh %}
ORDER BY {{ leading(key) }} _sign
{% endif %}
