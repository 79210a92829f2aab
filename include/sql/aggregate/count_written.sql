{# How many of `rows` each batch from `first` on wrote, for each `time`: the latest `limit` counts. #}
{% set batch = "_batch" | name %}
SELECT {{ time | name }}, {{ batch }}, count(*) AS written
FROM ({{ rows }}) stored
WHERE {{ batch }} >= {{ first }} AND {{ time | name }} IS NOT NULL
GROUP BY {{ time | name }}, {{ batch }}
ORDER BY {{ time | name }} DESC, {{ batch }}
LIMIT {{ limit }}
