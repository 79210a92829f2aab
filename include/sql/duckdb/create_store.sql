{# Makes `store`, the table of rows that left it, and its ledger, whose first head is `seed`. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import typed %}
{# Compressing text takes half of an insert's time, which rows that soon leave do not repay. #}
{% set transient %}
{% for column, type in store.columns.items() %}{{ column | name }} {{ type }}{{ " USING COMPRESSION uncompressed" if type == "string" and not column.startswith("_") }}, {% endfor %}
{% endset %}
CREATE TABLE {{ store.table | name }} ({{ transient if "_deleted" in store.columns else typed(store.columns) ~ "," }} _batch bigint);
CREATE TABLE {{ engine.gone_table(store) }} ({{ transient }} _batch bigint, _gone bigint);
CREATE TABLE {{ engine.ledger_table(store) }} (_slot string, _batch bigint, _note string);
INSERT INTO {{ engine.ledger_table(store) }} VALUES ('head', 0, {{ seed | literal }});
COMMENT ON TABLE {{ store.table | name }} IS {{ stamp | literal }};
