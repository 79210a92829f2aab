{# Of signed `rows` of `state`, the candidate that comes last for its key, and the stored row that
   it beats. A stored row that still comes last is in neither. #}
{% set sign = "_sign" | name %}
SELECT {{ state.columns | names }}, {{ "_batch" | name }}, {{ sign }}
FROM (
  SELECT signed.*, row_number() OVER (
    PARTITION BY {{ state.key | names }} ORDER BY {{ "_seq" | name }} DESC, {{ "_subseq" | name }} DESC
  ) AS {{ "_place" | name }}
  FROM ({{ rows }}) signed
) ranked
WHERE ({{ "_place" | name }} = 1) = ({{ sign }} > 0)
