{# Lists what each tenant stores and has deleted. Hive SQL; no parameters. #}
SELECT tenant_id,
       round(current_usage / 1e9, 2) AS current_gb,
       round(history_usage / 1e9, 2) AS deleted_gb
FROM tenant_usage
ORDER BY tenant_id
