{# Adds `column` to `table`. #}
ALTER TABLE {{ table.sql }} ADD IF NOT EXISTS {{ column.name | name }} {{ column.declaration }}
