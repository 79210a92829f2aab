{# The `rows` that agree with one of `others` in `columns`. #}
{% import "engine.sql" as engine %}
{% from "macros.sql" import same %}
SELECT wanted.* FROM ({{ rows }}) wanted
{% if columns %}
{{ engine.semi_join }} ({{ others }}) other ON {{ same("wanted", "other", columns, never_null) }}
{% endif %}
