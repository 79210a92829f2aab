{# The bad rows, as ledger notes. `paths` has the name of each file. #}
SELECT json_object('file', [{{ paths | map("literal") | join(", ") }}][_file + 1], 'line', line, 'reason', reason, 'text', text)::string AS _note
FROM bad
