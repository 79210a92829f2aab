{# Numbers each file's rows from 1. A window function would make the scan use only one core.
   starts: each file's first rowid. log: the change-log format, if any. #}
UPDATE incoming SET _row = rowid + 1 - {{ starts[0] if starts | length == 1 else (starts or [0]) ~ "[_file + 1]" }};
{% if log == "dms" %}
-- Without a sequence, a change is ordered by its file's name and then by its place in the file.
ALTER TABLE incoming ALTER _subseq TYPE string
USING CASE WHEN suffix(_subseq, '.') THEN _subseq || lpad(_row::string, 12, '0') ELSE _subseq END;
{% endif %}
