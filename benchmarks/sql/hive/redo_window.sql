{# The recipe: summarises the facts of `database` from `since` on, and merges every group into the
   summary. Arithmetic stands in for its `timemachine` function, which needs a jar. #}
{% from "parts.sql" import summarise %}
{% set key = ["call_ts"] + rollup.by %}
USE {{ database }};
SET hive.strict.timestamp.conversion=false;
CREATE TEMPORARY TABLE cdr_summary_temp AS
{{ summarise(
  rollup,
  "cdr_fact WHERE call_ts >= TIMESTAMP '" ~ since ~ "'",
  "CAST(CAST(CAST(call_ts AS bigint) DIV 300 * 300 AS double) AS timestamp)"
) }};
MERGE INTO cdr_summary t USING cdr_summary_temp s
ON {% for name in key %}s.{{ name }} = t.{{ name }}{{ " AND " if not loop.last }}{% endfor %}
WHEN MATCHED THEN UPDATE SET
  {% for name in rollup.measures %}{{ name }} = s.{{ name }}{{ ", " if not loop.last }}{% endfor %}
WHEN NOT MATCHED THEN INSERT
VALUES ({% for name in rollup.types %}s.{{ name }}{{ ", " if not loop.last }}{% endfor %})
