{# Applies `commit`, inside a transaction and under the file's lock. Deleting and inserting is
   several times as fast as MERGE once updates are spread out. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import same %}
{% set store, delta, number = commit.store, commit.delta, commit.head.batch %}
{% if commit.buries %}
INSERT INTO {{ engine.gone_table(store) }} BY NAME
SELECT * EXCLUDE (_sign), {{ number }} AS _gone FROM ({{ delta.sql }}) WHERE _sign < 0;
{% endif %}
{% if commit.batch.left %}
DELETE FROM {{ store.table | name }} stored USING ({{ delta.sql }}) delta
WHERE delta._sign < 0 AND {{ same("stored", "delta", store.key, store.never_null) }};
{% endif %}
{% if commit.batch.came %}
INSERT INTO {{ store.table | name }} BY NAME
SELECT * EXCLUDE (_sign, _batch), {{ number }} AS _batch FROM ({{ delta.sql }}) WHERE _sign > 0
{# Files come roughly in order of time, but groups do not, and a range could then skip nothing. #}
{{ "ORDER BY " ~ store.time | name if store.time and store.kind == "rollup" }};
{% endif %}
{% if commit.rejects %}
INSERT INTO {{ engine.ledger_table(store) }} SELECT 'reject', {{ number }}, _note FROM ({{ commit.rejects }});
{% endif %}
DELETE FROM {{ engine.ledger_table(store) }} WHERE _slot = 'head';
INSERT INTO {{ engine.ledger_table(store) }} VALUES
{% for slot, note in commit.notes.items() %}
  ({{ slot | literal }}, {{ number }}, {{ note | literal }}){{ ";" if loop.last else "," }}
{% endfor %}
