{# Leaves in `incoming` one operation for each `key` whose row differs from its `latest` in `log`,
   and makes it outrank that one whatever its cells' times say. #}
{% from "macros.sql" import same %}
{% set columns = log.columns | reject("in", ("_seq", "_subseq", "_op", "_op_time")) | list %}
DELETE FROM incoming WHERE _row IN (
  SELECT _row FROM incoming
  QUALIFY row_number() OVER (PARTITION BY {{ key | names }} ORDER BY _seq DESC, _row DESC) > 1
);

DELETE FROM incoming USING ({{ latest }}) latest
WHERE 'delete' NOT IN (incoming._op, latest._op) AND {{ same("incoming", "latest", columns, key) }};

UPDATE incoming SET
  _op = CASE WHEN 'delete' IN (incoming._op, latest._op) THEN incoming._op ELSE 'update' END,
  _seq = greatest(incoming._seq, latest._seq + 1),
  _op_time = greatest(incoming._op_time, latest._op_time)
FROM ({{ latest }}) latest
WHERE {{ same("incoming", "latest", key, key) }}
