{# Lists each disk model's failures, and how warm the disks were. Hive SQL; no parameters. #}
SELECT m.model, m.drive_days, m.failures,
       round(100 * m.annual_failure_rate, 1) AS percent_a_year,
       min(t.temperature) AS coolest_failure,
       max(t.temperature) AS warmest_failure
FROM failures_by_model m
JOIN failures_by_temperature t ON t.model = m.model AND t.failures > 0
GROUP BY m.model, m.drive_days, m.failures, m.annual_failure_rate
ORDER BY m.annual_failure_rate DESC
