{# Gives `store` a `column` of `type`, or, if it `exists`, widens it. #}
ALTER TABLE {{ db }}{{ store.table | name }}
{% if exists %}
CHANGE COLUMN {{ column | name }} {{ column | name }} {{ type }} CASCADE
{% else %}
ADD COLUMNS ({{ column | name }} {{ type }}) CASCADE
{% endif %}
