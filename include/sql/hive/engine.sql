{# Where Hive keeps a store's parts, and how it spells what differs from DuckDB.

   One statement can commit to only one table, so everything lives in the store's partitions: rows
   under their day, or `all` if they have no time; then `gone`, `ledger` and `rejects`. #}
{% set semi_join = "LEFT SEMI JOIN" %}

{% macro partition_of(store) %}
{{ "coalesce(CAST(CAST(%s AS date) AS string), 'all')" % store.time | name if store.time else "'all'" }}
{%- endmacro %}

{# Hive prunes partitions by this column alone, never by the time. #}
{% macro live(store, scope, part="retally_part") %}
{% if store.time is none or scope.is_everything -%}
{{ part }} <= 'all'
{%- else -%}
(
  {%- for interval in scope.intervals -%}
  ({{ part }} >= '{{ interval.start.date() if interval.start else "0" }}' AND {{ part }} <= '{{ interval.end.date() if interval.end else "9999-12-31" }}'){{ " OR " if not loop.last or scope.untimed }}
  {%- endfor -%}
  {{ part ~ " = 'all'" if scope.untimed else "FALSE" if not scope.intervals -}}
)
{%- endif %}
{% endmacro %}

{# A hash of a row's key. Hive hashes a number several times as fast as a timestamp. #}
{% macro key_hash(store, prefix="") %}
hash({% for column in store.key %}{{ ("to_unix_timestamp(%s)" if store.columns[column] == "timestamp" else "%s") % (prefix ~ column | name) }}{{ ", " if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro gone(store) %}SELECT * FROM {{ db }}{{ store.table | name }} WHERE retally_part = 'gone'{% endmacro %}

{% macro notes(store, part) %}
SELECT `_slot`, `_batch`, `_note` FROM {{ db }}{{ store.table | name }} WHERE retally_part = '{{ part }}'
{%- endmacro %}

{% macro member(key) %}get_json_object(`_note`, '$.{{ key }}'){% endmacro %}

{% macro last_present(value) %}last_value({{ value }}, TRUE){% endmacro %}
