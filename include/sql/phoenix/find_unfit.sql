{# For DuckDB: the first value among `rows` that Phoenix would change or refuse, with its column and
   the reason. #}
{% from "phoenix/misfits.sql" import misfit %}
SELECT * FROM (
{% for source, column in layout.sources.items() %}
  SELECT {{ source | literal }}, left(CAST({{ source | name }} AS string), 60), {{ misfit(layout, source, column) }} AS _reason
  FROM ({{ rows }}) signed WHERE _sign > 0
  {{ "UNION ALL" if not loop.last }}
{% endfor %}
) checked
WHERE _reason IS NOT NULL
LIMIT 1
