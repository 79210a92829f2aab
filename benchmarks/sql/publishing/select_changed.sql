{# A Parquet `file` of the totals, over all `files`, of the groups that the last of them has. #}
COPY (
  SELECT event_ts, tenant, {% for name, measure in measures.items() %}{{ measure }}{{ "::bigint" if name in ("uploaded", "deleted") }} AS {{ name }}, {% endfor %}
  FROM read_parquet([{{ files | map("literal") | join(", ") }}]) events
  SEMI JOIN read_parquet({{ files[-1] | literal }}) latest USING (event_ts, tenant)
  GROUP BY event_ts, tenant
  ORDER BY event_ts, tenant
) TO {{ file | literal }} (FORMAT parquet)
