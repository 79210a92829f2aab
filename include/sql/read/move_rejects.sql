{# Moves the noted rows to `bad`. places: a file of their lines and texts. limit: its widest row. #}
INSERT INTO bad
SELECT _file, line, reason, text
FROM _rejects
JOIN read_json(
  {{ places | literal }}, format = 'newline_delimited', maximum_object_size = {{ limit }},
  columns = {_file: 'int', _row: 'bigint', line: 'bigint', text: 'string'}
) USING (_file, _row)
ORDER BY _file, _row;
DELETE FROM incoming USING _rejects
WHERE incoming._file = _rejects._file AND incoming._row = _rejects._row
