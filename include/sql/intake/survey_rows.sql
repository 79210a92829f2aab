{# Whether two incoming rows may share a `key`, the range of their `time`, and of each of `bounded`. #}
SELECT
  count(*) > count(DISTINCT hash({{ key | names }})),
  {% for column in bounded %}
  min({{ column | name }}), max({{ column | name }}),
  {% endfor %}
FROM incoming
