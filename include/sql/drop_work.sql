{# Drops a temporary `table`. #}
DROP TABLE IF EXISTS {{ db }}{{ table | name }}
