{# The first `limit` values of `key` that more than one of `rows` has, with their counts. #}
SELECT {{ key | names }}, count(*) AS {{ "_rows" | name }} FROM ({{ rows }}) stored
GROUP BY {{ key | names }} HAVING count(*) > 1
LIMIT {{ limit }}
