{# The projected `rows` whose bucket lies in `scope`, which leaves out the frozen ones. #}
{% from "macros.sql" import within %}
SELECT * FROM ({{ rows }}) projected WHERE {{ within(rollup.store.time, scope) }}
