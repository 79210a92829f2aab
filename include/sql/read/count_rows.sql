{# For each file: its first rowid, its rows, the bad and the skipped ones, whether any needs all
   of the columns, and the first and last table names. log: the change-log format, if any. #}
SELECT
  _file,
  min(rowid),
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
