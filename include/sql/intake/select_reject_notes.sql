{# The bad rows, as ledger notes. `paths` has the name of each file. A polled row is not
   `numbered`, as each poll would find it in another place. #}
SELECT json_object('file', [{{ paths | map("literal") | join(", ") }}][_file + 1], 'line', {{ "line" if numbered else "NULL" }}, 'reason', reason, 'text', text)::string AS _note
FROM bad
