{# Adds the rows of `files` that are new to the facts, and their totals to the `rollup`. #}
{% from "parts.sql" import summarise %}
BEGIN;
{% include "parse_file.sql" %};
CREATE TEMP TABLE repeats AS
SELECT id, call_ts FROM cdr_fact SEMI JOIN batch USING (id) SEMI JOIN batch again USING (id, call_ts);
DELETE FROM batch USING repeats WHERE batch.id = repeats.id AND batch.call_ts = repeats.call_ts;
DELETE FROM batch WHERE rowid IN (
  SELECT unnest(list(rowid ORDER BY rowid)[2:]) FROM batch
  SEMI JOIN (SELECT id, call_ts FROM batch GROUP BY ALL HAVING count(*) > 1) USING (id, call_ts)
  GROUP BY id, call_ts
);
INSERT INTO cdr_fact FROM batch;
MERGE INTO cdr_summary stored
USING ({{ summarise(rollup, "batch") }}) delta USING (call_ts, {{ rollup.by | join(", ") }})
WHEN MATCHED THEN UPDATE SET
  max_rte = greatest(stored.max_rte, delta.max_rte)
  {%- for name in rollup.measures if name != "max_rte" %},
  {{ name }} = stored.{{ name }} + delta.{{ name }}
  {%- endfor %}
WHEN NOT MATCHED THEN INSERT;
COMMIT
