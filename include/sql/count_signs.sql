{# How many of the signed `rows` come, and how many leave. #}
SELECT count(CASE WHEN {{ "_sign" | name }} > 0 THEN 1 END), count(CASE WHEN {{ "_sign" | name }} < 0 THEN 1 END)
FROM ({{ rows }}) signed
