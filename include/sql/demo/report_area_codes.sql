{# Lists the area codes where fewest calls connect. Hive SQL; hour: the hour's start. #}
SELECT call_ts, state, npa, attempts, round(asr, 3) AS asr, round(adjusted_asr, 3) AS adjusted_asr
FROM asr_hourly
WHERE call_ts = {{ hour | literal }}
ORDER BY asr, npa
LIMIT 5
