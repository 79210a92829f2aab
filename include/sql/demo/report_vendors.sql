{# Lists the vendors of the area code where fewest calls connect. Hive SQL; hour: its start. #}
WITH worst AS (
    SELECT npa FROM asr_hourly WHERE call_ts = {{ hour | literal }} ORDER BY asr, npa LIMIT 1
)
SELECT v.npa, v.vend_id, v.attempts, v.connects, round(v.asr, 3) AS asr
FROM vendor_asr v JOIN worst ON v.npa = worst.npa
WHERE v.call_hour = {{ hour | literal }}
ORDER BY v.attempts DESC, v.vend_id
