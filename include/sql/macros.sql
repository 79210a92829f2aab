{# Pieces that several statements share. #}

{# Whether `column` lies in `scope`. #}
{% macro within(column, scope) %}
{% if column is none or scope.is_everything -%}
TRUE
{%- else -%}
(
  {%- for interval in scope.intervals -%}
  ({{ column | name }} {{ ">= " ~ interval.start | literal if interval.start else "IS NOT NULL" }}
  {{- " AND %s < %s" % (column | name, interval.end | literal) if interval.end }}){{ " OR " if not loop.last or scope.untimed }}
  {%- endfor -%}
  {{ column | name ~ " IS NULL" if scope.untimed else "FALSE" if not scope.intervals -}}
)
{%- endif %}
{% endmacro %}

{# Whether two rows agree in `columns`. NULL agrees with NULL. #}
{% macro same(left, right, columns, never_null=()) %}
{% for column in columns -%}
{{ left }}.{{ column | name }} {{ "=" if column in never_null else "IS NOT DISTINCT FROM" }} {{ right }}.{{ column | name }}{{ " AND " if not loop.last }}
{%- else -%}
TRUE
{%- endfor %}
{% endmacro %}

{# Names with their types, for DDL. #}
{% macro typed(columns) %}
{% for column, type in columns.items() %}{{ column | name }} {{ type }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}

{# A comma list that may be empty, to stand before further items. #}
{% macro leading(columns) %}
{% for column in columns %}{{ column | name }}, {% endfor %}
{% endmacro %}

{# A table that a user named as DATABASE.NAME. #}
{% macro qualified(table) %}
{{ table.split(".") | map("name") | join(".") }}
{%- endmacro %}
