{# The first `limit` runs of ids that are missing from an op-log, and how many runs there are. #}
SELECT previous + 1 AS first_missing, id - 1 AS last_missing, count(*) OVER () AS gaps
FROM (
  SELECT {{ "_seq" | name }} AS id, lag({{ "_seq" | name }}) OVER (ORDER BY {{ "_seq" | name }}) AS previous
  FROM ({{ log }}) operations
  WHERE {{ "_subseq" | name }} = '' AND {{ "_seq" | name }} > {{ snapshot }}
) ids
WHERE id - 1 > previous
ORDER BY first_missing
LIMIT {{ limit }}
