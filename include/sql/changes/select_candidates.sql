{# Each operation in `log` that came after the position `truncated_at`, as a row of `state`. #}
{% set seq, subseq, op = "_seq" | name, "_subseq" | name, "_op" | name %}
SELECT {{ state.columns | reject("eq", "_deleted") | names }}, {{ op }} = 'delete' AS {{ "_deleted" | name }}
FROM ({{ log }}) operations
{% if truncated_at %}
WHERE {{ op }} <> 'truncate' AND (
  {{ seq }} > {{ truncated_at[0] }} OR {{ seq }} = {{ truncated_at[0] }} AND {{ subseq }} >= {{ truncated_at[1] | literal }}
)
{% endif %}
