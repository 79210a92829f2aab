{# The first row that the reader found bad, and how many there are. #}
SELECT _file, line, reason, count(*) OVER () FROM bad ORDER BY _file, line LIMIT 1
