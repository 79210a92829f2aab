{# Gives `store` a `column` of `type`, or, if it `exists`, widens it. #}
{% import "engine.sql" as engine %}
{% for table in (store.table | name, engine.gone_table(store)) %}
ALTER TABLE {{ table }} {{ "ALTER" if exists else "ADD" }} COLUMN {{ column | name }} {{ "TYPE " if exists }}{{ type }};
{% endfor %}
