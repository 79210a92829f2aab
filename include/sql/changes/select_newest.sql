{# The last operation on each key in `log`, as a row of `state`, unless it came before the position
   `truncated_at`. #}
{% set seq, subseq, op = "_seq" | name, "_subseq" | name, "_op" | name %}
SELECT {{ state.columns | reject("eq", "_deleted") | names }}, {{ op }} = 'delete' AS {{ "_deleted" | name }}
FROM (
  SELECT operations.*, row_number() OVER (
    PARTITION BY {{ state.key | names }} ORDER BY {{ seq }} DESC, {{ subseq }} DESC
  ) AS {{ "_place" | name }}
  FROM ({{ log }}) operations
  {% if truncated_at %}
  WHERE {{ op }} <> 'truncate' AND (
    {{ seq }} > {{ truncated_at[0] }} OR {{ seq }} = {{ truncated_at[0] }} AND {{ subseq }} >= {{ truncated_at[1] | literal }}
  )
  {% endif %}
) ranked
WHERE {{ "_place" | name }} = 1
