{# Macros for reading several files in one statement. parts: the files. #}

{% macro paths(parts) -%}
[{% for part in parts %}{{ part.path | string | literal }}, {% endfor %}]
{%- endmacro %}

{# The number that the caller knows a row's file by. #}
{% macro number(parts) -%}
{% if parts | length == 1 %}{{ parts[0].index }}
{%- else %}{{ parts | map(attribute="index") | list }}[file_index::int + 1]{% endif %}
{%- endmacro %}

{# A line that is not JSON gives NULL. #}
{% macro json_lines(parts, limit) -%}
read_json_objects(
  {{ paths(parts) }}, format = 'newline_delimited', compression = 'uncompressed',
  ignore_errors = true, hive_partitioning = false, maximum_object_size = {{ limit }}
)
{%- endmacro %}
