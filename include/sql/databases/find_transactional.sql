{# A row if this MySQL table has transactions. #}
{% import "databases/server.sql" as server with context %}
SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
WHERE {{ server.in_catalog() }} AND transactions = 'YES'
