{# The incoming rows as rows that come to `store`. `digests` has the content of each file. #}
SELECT
  *,
  {% if "_digest" in store.columns %}
  [{{ digests | map("literal") | join(", ") }}][_file + 1] AS _digest,
  {% endif %}
  NULL AS _batch,
  1 AS _sign
FROM incoming
