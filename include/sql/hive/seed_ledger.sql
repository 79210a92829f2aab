{# Gives `store` its first head. Every commit deletes a head, so that two at once conflict. #}
INSERT INTO {{ db }}{{ store.table | name }} PARTITION (retally_part = 'ledger') (`_batch`, `_slot`, `_note`)
VALUES (0, 'head', {{ seed | literal }})
