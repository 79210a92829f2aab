{# Applies `commit` in one statement: its delta, its staged `rejects` and its ledger notes.
   `physical` has the table's columns in order, as MERGE takes no list of them beside a partition.
   `hashes`, if there are any, are those of the keys that leave.

   A source row whose `_match` names a partition deletes its like there; the others are inserted.
   Hive's own UPDATE is such a pair too, but cannot move a row between buckets or partitions. #}
{% import "engine.sql" as engine with context %}
{% from "macros.sql" import same %}
{% set store, delta, number = commit.store, commit.delta, commit.head.batch %}
{% set columns = store.columns | names %}
{% set nulls %}{% for column, type in store.columns.items() %}CAST(NULL AS {{ type }}) AS {{ column | name }}, {% endfor %}{% endset %}
MERGE INTO {{ db }}{{ store.table | name }} stored
USING (
  {# The guard: unless the head is still the one that was read, the whole statement fails. #}
  SELECT {{ nulls }}
    CAST(NULL AS bigint) AS `_batch`, CAST(NULL AS bigint) AS `_gone`, 'head' AS `_slot`,
    CAST(NULL AS string) AS `_note`, 'ledger' AS `_part`, 'ledger' AS `_match`
  FROM (
    SELECT max(`_batch`) AS batch, max({{ engine.member("id") }}) AS id
    FROM ({{ engine.notes(store, "ledger") }} AND `_slot` = 'head') heads
  ) head
  WHERE assert_true(batch = {{ commit.expected.batch }} AND coalesce(id, '') = {{ commit.expected.id | literal }}) IS NULL
  UNION ALL
  SELECT {{ nulls }}{{ number }}, NULL, col1, col2, 'ledger', ''
  FROM (VALUES {% for slot, note in commit.notes.items() %}({{ slot | literal }}, {{ note | literal }}){{ ", " if not loop.last }}{% endfor %}) notes
  {% if delta and (delta.came or delta.left) %}
  UNION ALL
  SELECT {{ columns }}, {{ number }}, NULL, NULL, NULL, {{ engine.partition_of(store) }},
    CASE WHEN `_sign` < 0 THEN {{ engine.partition_of(store) }} ELSE '' END
  FROM ({{ delta.sql }}) delta
  {% endif %}
  {% if commit.buries %}
  UNION ALL
  SELECT {{ columns }}, `_batch`, {{ number }}, NULL, NULL, 'gone', ''
  FROM ({{ delta.sql }}) delta WHERE `_sign` < 0
  {% endif %}
  {% if rejects %}
  UNION ALL
  SELECT {{ nulls }}{{ number }}, NULL, 'reject', `_note`, 'rejects', '' FROM ({{ rejects }}) rejects
  {% endif %}
) change
{# NULL-safe comparisons are right only beside an `=`. The literal bounds prune partitions. #}
ON stored.retally_part = change.`_match` AND stored.`_slot` <=> change.`_slot`
{% if commit.batch.left %}
  AND {{ same("stored", "change", store.key) }}
  AND (stored.retally_part = 'ledger' OR {{ engine.live(store, delta.touched, "stored.retally_part") }}
    {{ "AND %s IN (%s)" % (engine.key_hash(store, "stored."), hashes | join(", ")) if hashes }})
{% else %}
  AND stored.retally_part = 'ledger'
{% endif %}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND change.`_match` = '' THEN
INSERT VALUES (
{% for column, type in physical.items() if column != "retally_part" %}
  {{ "change." ~ column | name if column in store.columns or column in ("_batch", "_gone", "_slot", "_note") else "CAST(NULL AS %s)" % type }},
{% endfor %}
  change.`_part`
)
