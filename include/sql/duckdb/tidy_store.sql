{# Removes the rows that left `store` by batch `oldest`, and batch notes before `oldest_batch`. #}
{% import "engine.sql" as engine %}
DELETE FROM {{ engine.gone_table(store) }} WHERE _gone <= {{ oldest }};
DELETE FROM {{ engine.ledger_table(store) }} WHERE _slot = 'batch' AND _batch < {{ oldest_batch }};
