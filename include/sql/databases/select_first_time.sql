{# The least value of a source's `time`. #}
{% from "macros.sql" import qualified %}
SELECT min({{ time | name }}) FROM {{ qualified(table) }}
