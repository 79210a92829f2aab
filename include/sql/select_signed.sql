{# A delta of `store` in which all of `leaving` leave and all of `coming` come. Either may be none. #}
{% if leaving %}
SELECT {{ store.columns | names }}, {{ "_batch" | name }}, -1 AS {{ "_sign" | name }} FROM ({{ leaving }}) leaving
{% endif %}
{{ "UNION ALL" if leaving and coming }}
{% if coming %}
SELECT {{ store.columns | names }}, CAST(NULL AS bigint) AS {{ "_batch" | name }}, 1 AS {{ "_sign" | name }}
FROM ({{ coming }}) coming
{% endif %}
