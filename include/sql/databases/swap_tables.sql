{# Puts `draft` in a MySQL table's place, in one step. The table, if there is one, becomes `old`. #}
{% from "macros.sql" import qualified %}
RENAME TABLE
{% if old %}{{ qualified(table) }} TO {{ qualified(old) }}, {% endif %}
{{ qualified(draft) }} TO {{ qualified(table) }}
