{# Each version in `log` of each `key`, which lasts until the key's next operation. With
   `truncates`, each truncate counts as an operation on every key. #}
{% set op, time, position = "_op" | name, "_op_time" | name, ["_seq", "_subseq"] | names %}
SELECT {{ columns | names }}, {{ time }} AS valid_from, {{ "_until" | name }} AS valid_to
FROM (
  SELECT steps.*, lead({{ time }}) OVER (PARTITION BY {{ key | names }} ORDER BY {{ position }}) AS {{ "_until" | name }}
  FROM (
    SELECT {{ columns | names }}, {{ op }}, {{ time }}, {{ position }} FROM ({{ log }}) operations
    {% if truncates %}
    UNION ALL
    SELECT
      {% for column in columns %}{{ "known." if column in key else "truncates." }}{{ column | name }}, {% endfor %}
      {{ op }}, {{ time }}, {{ position }}
    FROM (SELECT DISTINCT {{ key | names }} FROM ({{ stored }}) operations) known
    CROSS JOIN (SELECT * FROM ({{ stored }}) operations WHERE {{ op }} = 'truncate') truncates
    {% endif %}
  ) steps
) spans
WHERE {{ op }} IN ('insert', 'update')
