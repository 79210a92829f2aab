{# Makes the reader's tables anew. `_reason` is NULL for a good row, and empty for a skipped one.
   shape: the fields. log: the change-log format, if any. #}
-- A row's place in its file is told by the order in which rows are inserted.
SET preserve_insertion_order = true;
CREATE OR REPLACE TEMP TABLE incoming (
  {% for field in shape.fields %}
  {{ field.name | name }} {{ field.type }},
  {% endfor %}
  _file int,
  _row bigint,
  {% if log %}
  _op string,
  _op_time timestamp,
  _seq bigint,
  _subseq string,
  _table string,
  {% endif %}
  _reason string
);
CREATE OR REPLACE TEMP TABLE bad (_file int, line bigint, reason string, text string)
