{# Signed `rows` of `store` for a published copy. A row before `horizon` is about to be dropped, so
   it only leaves; `expired` has those that the copy may still hold. Either may be none. #}
{% set sign = "_sign" | name %}
SELECT {{ store.columns | names }}, {{ sign }} FROM ({{ rows }}) changed
{% if horizon %}
WHERE {{ sign }} < 0 OR {{ store.time | name }} >= {{ horizon | literal }}
{% endif %}
{% if expired %}
UNION ALL
SELECT {{ store.columns | names }}, -1 FROM ({{ expired }}) expired
{% endif %}
