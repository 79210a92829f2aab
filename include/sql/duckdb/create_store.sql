{# Makes `store`, the table of rows that left it, and its ledger, whose first head is `seed`. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import typed %}
CREATE TABLE {{ store.table | name }} ({{ typed(store.columns) }}, _batch bigint);
CREATE TABLE {{ engine.gone_table(store) }} ({{ typed(store.columns) }}, _batch bigint, _gone bigint);
CREATE TABLE {{ engine.ledger_table(store) }} (_slot string, _batch bigint, _note string);
INSERT INTO {{ engine.ledger_table(store) }} VALUES ('head', 0, {{ seed | literal }});
COMMENT ON TABLE {{ store.table | name }} IS {{ stamp | literal }};
