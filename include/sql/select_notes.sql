{# The ledger of `store`. #}
{% import "engine.sql" as engine with context %}
{{ engine.notes(store, "ledger") }}
