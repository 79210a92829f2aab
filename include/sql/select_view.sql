{# The `columns` of the rows in `scope`, read through the view of `relation`. #}
{% from "macros.sql" import within %}
SELECT {{ columns | names }} FROM {{ db }}{{ relation.name | name }} WHERE {{ within(relation.time, scope) }}
