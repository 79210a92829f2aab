{# Removes the rows that left `store` by batch `oldest`, and batch notes before `oldest_batch`. #}
DELETE FROM {{ db }}{{ store.table | name }}
WHERE retally_part IN ('gone', 'ledger') AND (
  retally_part = 'gone' AND `_gone` <= {{ oldest }}
  OR retally_part = 'ledger' AND `_slot` = 'batch' AND `_batch` < {{ oldest_batch }}
)
