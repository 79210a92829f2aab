{# Notes the rows to reject, and counts them for each file. select: their _file, _row and reason. #}
CREATE OR REPLACE TEMP TABLE _rejects AS
SELECT _file, _row, min(reason) AS reason
FROM ({{ select }}) AS named (_file, _row, reason)
SEMI JOIN incoming USING (_file, _row)
GROUP BY _file, _row;
SELECT _file, count(*) FROM _rejects GROUP BY _file
