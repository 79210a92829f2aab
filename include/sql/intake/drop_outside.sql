{# Forgets the incoming rows whose `time` is not in `scope`, and gives their number. #}
{% from "macros.sql" import within %}
DELETE FROM incoming WHERE NOT {{ within(time, scope) }}
