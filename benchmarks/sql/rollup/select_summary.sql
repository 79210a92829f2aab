{# The `rollup` in `table`, in a form that both engines give alike. Durations are in tenths. #}
SELECT CAST(call_ts AS string) AS call_ts
  {%- for name, type in rollup.types.items() if name != "call_ts" %},
  CAST({{ "round(10 * " ~ name ~ ")" if type == "double" else name }} AS bigint) AS {{ name }}
  {%- endfor %}
FROM {{ table }}
