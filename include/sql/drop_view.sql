{# Drops `view`. #}
DROP VIEW IF EXISTS {{ db }}{{ view | name }}
