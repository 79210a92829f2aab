{# Loads `files`, and recomputes the `rollup` from `since` on. Earlier rows are never counted. #}
{% from "parts.sql" import summarise %}
BEGIN;
{% include "rollup/load_calls.sql" %};
DELETE FROM cdr_summary WHERE call_ts >= '{{ since }}';
INSERT INTO cdr_summary {{ summarise(rollup, "cdr_fact WHERE call_ts >= '" ~ since ~ "'") }};
COMMIT
