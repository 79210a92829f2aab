{# Fails if a call is there twice, or if the `rollup` differs from a recompute. #}
{% from "parts.sql" import summarise %}
SELECT error('repeated') FROM cdr_fact GROUP BY id, call_ts HAVING count(*) > 1;
SELECT error('differs') FROM cdr_summary stored
FULL JOIN ({{ summarise(rollup, "cdr_fact") }}) wanted USING (call_ts, {{ rollup.by | join(", ") }})
WHERE stored.cnt IS NULL OR wanted.cnt IS NULL
{%- for name in rollup.measures %} OR abs(stored.{{ name }} - wanted.{{ name }}) > 1e-6{% endfor %}
