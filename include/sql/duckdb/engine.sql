{# Where DuckDB keeps a store's parts, and how it spells what differs from Hive. #}
{% set semi_join = "SEMI JOIN" %}

{% macro ledger_table(store) %}{{ (store.name ~ "__ledger") | name }}{% endmacro %}

{% macro gone_table(store) %}{{ (store.name ~ "__gone") | name }}{% endmacro %}

{% macro live(store, scope) %}TRUE{% endmacro %}

{% macro gone(store) %}SELECT * FROM {{ gone_table(store) }}{% endmacro %}

{% macro notes(store, part) %}
SELECT _slot, _batch, _note FROM {{ ledger_table(store) }} WHERE _slot {{ "=" if part == "rejects" else "<>" }} 'reject'
{%- endmacro %}

{% macro member(key) %}json_extract_string(_note, '$.{{ key }}'){% endmacro %}

{% macro last_present(value) %}last_value({{ value }} IGNORE NULLS){% endmacro %}
