{# Makes each file's row numbers start from 1.
   starts: how many rows come before each file's. log: the change-log format, if any. #}
{% if starts | select | list %}
ALTER TABLE incoming ALTER _row TYPE bigint USING _row - {{ starts }}[_file + 1];
{% endif %}
{% if log == "dms" %}
-- Without a sequence, a change is ordered by its file's name and then by its place in the file.
ALTER TABLE incoming ALTER _subseq TYPE string
USING CASE WHEN suffix(_subseq, '.') THEN _subseq || lpad(_row::string, 12, '0') ELSE _subseq END;
{% endif %}
