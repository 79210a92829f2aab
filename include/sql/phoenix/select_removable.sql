{# For DuckDB: the signed `rows` that leave, less those whose key the copy cannot hold, and so
   never had. #}
{% from "phoenix/misfits.sql" import misfit %}
SELECT * FROM ({{ rows }}) signed WHERE _sign < 0
{% for source, column in layout.sources.items() if column.name in layout.table.key %}
  AND {{ misfit(layout, source, column) }} IS NULL
{% endfor %}
