{# Numbers all rows in turn. Then for each file: the rows before it, its rows, the bad and the
   skipped ones, whether any needs all of the columns, and the first and last table names.
   log: the change-log format, if any. #}
-- A window function would make the scan use one core, and an UPDATE takes twice as long.
CREATE OR REPLACE TEMP SEQUENCE _rows;
ALTER TABLE incoming ALTER _row TYPE bigint USING nextval('_rows');
SELECT
  _file,
  min(_row) - 1,
  count(*),
  count(CASE WHEN _reason > '' THEN 1 END),
  count(CASE WHEN _reason = '' THEN 1 END),
  {% if log %}
  bool_or(_op IN ('insert', 'update') AND _reason IS DISTINCT FROM ''), min(_table), max(_table)
  {% else %}
  true, NULL, NULL
  {% endif %}
FROM incoming
GROUP BY _file
