{# Fills `columns` from the table `source`. #}
{% from "macros.sql" import qualified %}
INSERT INTO {{ qualified(table) }} ({{ columns | names }}) SELECT {{ columns | names }} FROM {{ qualified(source) }}
