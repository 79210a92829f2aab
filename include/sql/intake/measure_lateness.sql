{# The latest incoming `time` up to `now`, then the number of rows before each of `edges`. #}
SELECT
  max({{ time | name }}) FILTER ({{ time | name }} <= {{ now | literal }}),
  count({{ time | name }}),
  {% for edge in edges %}
  count(*) FILTER ({{ time | name }} < {{ edge | literal }}),
  {% endfor %}
FROM incoming
