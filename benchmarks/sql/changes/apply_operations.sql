{# Applies the operations in `files` of `columns`, unless a later one is stored. Deletes stay as
   tombstones, so any order gives the same state. Another `reader` may make the `batch`. With
   `logged`, the operations are also kept, though neither checked nor de-duplicated. #}
{% from "parts.sql" import typed %}
BEGIN;
CREATE TABLE IF NOT EXISTS latest ({{ typed(columns) }});
CREATE VIEW IF NOT EXISTS users AS FROM latest WHERE op <> 'delete';
{% include reader | default("parse_file.sql") %};
{% if logged | default(false) %}
CREATE TABLE IF NOT EXISTS log ({{ typed(columns) }});
INSERT INTO log FROM batch;
{% endif %}
CREATE TEMP TABLE winners AS
SELECT newest.user_id, newest.row_id, latest.rowid AS replaced
FROM (SELECT user_id, max(row_id) AS row_id FROM batch GROUP BY user_id) newest
LEFT JOIN latest USING (user_id)
WHERE latest.row_id IS NULL OR latest.row_id < newest.row_id;
DELETE FROM latest WHERE rowid IN (SELECT replaced FROM winners);
INSERT INTO latest FROM batch SEMI JOIN winners USING (row_id);
COMMIT
