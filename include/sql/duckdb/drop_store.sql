{# Drops `store`, with its ledger. #}
{% import "engine.sql" as engine %}
DROP TABLE {{ store.table | name }};
DROP TABLE {{ engine.gone_table(store) }};
DROP TABLE {{ engine.ledger_table(store) }};
