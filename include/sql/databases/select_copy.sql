{# The copy's `columns`; with `only_own`, of just the rows that Retally wrote. #}
{% import "databases/server.sql" as server with context %}
SELECT {{ columns | names }} FROM {{ server.this }}
{{ "WHERE %s > ''" % server.key if only_own }}
