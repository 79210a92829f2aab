{# Lists the invoices that have had adjustments since they closed. Hive SQL; no parameters. #}
SELECT to_date(i.event_ts) AS month, i.tenant_id, i.bytes_uploaded,
       sum(a.bytes_uploaded) AS uploads_booked_later,
       sum(a.bytes_deleted) AS deletions_booked_later
FROM invoices i
JOIN invoices_adjustments a ON a.event_ts = i.event_ts AND a.tenant_id = i.tenant_id
GROUP BY i.event_ts, i.tenant_id, i.bytes_uploaded
ORDER BY month, i.tenant_id
