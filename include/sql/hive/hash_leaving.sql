{# A hash of the key of each row that leaves `store` in `delta`. #}
{% import "engine.sql" as engine with context %}
SELECT {{ engine.key_hash(store) }} FROM ({{ delta }}) delta WHERE `_sign` < 0
