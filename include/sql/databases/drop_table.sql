{# Drops a spare table. #}
{% from "macros.sql" import qualified %}
DROP TABLE IF EXISTS {{ qualified(table) }}
