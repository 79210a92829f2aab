{# The full name of a `table` that a user named. #}
{% from "macros.sql" import qualified %}
{{ qualified(table) }}
