{# Pieces that Phoenix's statements share. Phoenix quotes names as DuckDB does. #}

{# A column's value. A time travels as milliseconds with a fraction: as itself it would be cut. #}
{% macro value(column) %}
{{ "CAST(%s AS DECIMAL)" % column.name | name if column.is_time else column.name | name }}
{%- endmacro %}

{# Whether `column`, a time of `table`, lies in `scope`.

   A plain comparison lets Phoenix skip keys and files. But an upper bound on a ROW_TIMESTAMP also
   hides the marks of later deletes, so that the deleted rows come back; and neither that nor an
   unsigned type takes a bound before 1970. #}
{% macro within(table, column, scope) %}
{% for interval in scope.intervals -%}
({{ column.name | name }} IS NOT NULL
  {{- bound(column, ">=", interval.start, true) if interval.start }}
  {{- bound(column, "<", interval.end, table.takes_upper_bounds) if interval.end }}) OR
{% endfor %}
{{ column.name | name ~ " IS NULL" if scope.untimed else "FALSE" }}
{%- endmacro %}

{% macro bound(column, operator, time, plain) %}
{% if plain and time.year >= 1970 %}
 AND {{ column.name | name }} {{ operator }} {{ column.parser }}('{{ time.isoformat(timespec="milliseconds") }}Z')
{%- else %}
 AND TO_NUMBER({{ column.name | name }}) {{ operator }} {{ column.number(time) }}
{%- endif %}
{% endmacro %}

{% macro where(table, column, scope) %}
{{ "WHERE " ~ within(table, column, scope) if column and not scope.is_everything }}
{%- endmacro %}
