{# Drops `store`, with its ledger. #}
DROP TABLE IF EXISTS {{ db }}{{ store.table | name }}
