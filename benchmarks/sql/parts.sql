{# Pieces of the contenders' statements. #}

{% macro typed(columns) -%}
{% for name, type in columns.items() %}{{ name }} {{ type }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro read(files, columns) -%}
read_csv([{{ files | map("literal") | join(", ") }}], header = true, auto_detect = false, columns = {{ columns }})
{%- endmacro %}

{% macro summarise(rollup, calls, bucket="time_bucket(INTERVAL 5 MINUTE, call_ts)") -%}
SELECT {{ bucket }} AS call_ts, {{ rollup.by | join(", ") }}
  {%- for name, measure in rollup.measures.items() %},
  CAST({{ measure }} AS {{ rollup.types[name] }}) AS {{ name }}
  {%- endfor %}
FROM {{ calls }}
GROUP BY {{ bucket }}, {{ rollup.by | join(", ") }}
{%- endmacro %}
