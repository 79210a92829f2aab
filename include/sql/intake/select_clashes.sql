{# The repeats that differ from the first row with their key. If such rows `hold` their files, a
   first row counts only once its own file is known to load. #}
SELECT _file, _row, concat({{ subject | literal }}, ' (', key, ') came before with other values: ', difference) AS reason
FROM repeats
WHERE difference IS NOT NULL
{% if hold %}
  AND (first_file = _file OR first_file NOT IN (SELECT _file FROM repeats WHERE difference IS NOT NULL))
{% endif %}
