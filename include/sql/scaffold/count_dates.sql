{# How many values in a text `column` of `incoming` each of the `formats` reads. The reader's own
   way is none. #}
{% import "read/values.sql" as values %}
SELECT
  {% for format in formats %}
  coalesce(sum(rows) FILTER ({{ values.moment("text", format, "UTC") }} IS NOT NULL), 0),
  {% endfor %}
FROM (SELECT {{ column | name }} AS text, count(*) AS rows FROM incoming GROUP BY ALL)
