{# Lists the live users who have found most ancestors. Hive SQL; no parameters. #}
SELECT * FROM active_user_report ORDER BY ancestors DESC, last_login_time DESC LIMIT 5
