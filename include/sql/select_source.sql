{# All of a `table` that a user named. #}
SELECT * FROM {% include "name_source.sql" %}
