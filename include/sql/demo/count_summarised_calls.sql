{# Counts the call records that the cdr example's summary holds. Hive SQL; no parameters. #}
SELECT sum(cnt) FROM cdr_summary
