{# For each day in `delta`: the rows that come and leave, the growth in the rows that users see,
   and the first and last time. #}
{% set sign = "_sign" | name %}
{% set time = store.time | name if store.time else "CAST(NULL AS timestamp)" %}
SELECT
  count(CASE WHEN {{ sign }} > 0 THEN 1 END) AS came,
  count(CASE WHEN {{ sign }} < 0 THEN 1 END) AS went,
  sum(CASE WHEN {{ store.visible or "TRUE" }} THEN {{ sign }} ELSE 0 END) AS growth,
  min({{ time }}) AS first_time,
  max({{ time }}) AS last_time
FROM ({{ delta }}) delta
{% if store.time %}
GROUP BY CAST({{ time }} AS date)
{% else %}
HAVING count(*) > 0
{% endif %}
