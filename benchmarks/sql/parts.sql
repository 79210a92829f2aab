{# Pieces of the contenders' statements. #}

{% macro typed(columns) -%}
{% for name, type in columns.items() %}{{ name }} {{ type }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro read(files, columns) -%}
{% set paths = "[%s]" % files | map("literal") | join(", ") -%}
{% if files[0].suffix == ".parquet" %}read_parquet({{ paths }})
{%- elif files[0].suffix == ".jsonl" %}read_ndjson({{ paths }}, columns = {{ columns }})
{%- else %}read_csv({{ paths }}, header = true, auto_detect = false, columns = {{ columns }}){% endif %}
{%- endmacro %}

{% macro summarise(rollup, calls, bucket="time_bucket(INTERVAL 5 MINUTE, call_ts)") -%}
SELECT {{ bucket }} AS call_ts, {{ rollup.by | join(", ") }}
  {%- for name, measure in rollup.measures.items() %},
  CAST({{ measure }} AS {{ rollup.types[name] }}) AS {{ name }}
  {%- endfor %}
FROM {{ calls }}
GROUP BY {{ bucket }}, {{ rollup.by | join(", ") }}
{%- endmacro %}
