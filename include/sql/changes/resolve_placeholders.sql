{# The operations in `log`, with each `placeholder` in a column of `texts` replaced by the last real
   value of its key. A real value is marked `v`, and a real NULL `n`, so that neither is skipped.
   Where one is replaced, the computed columns of `store` are worked out again, in turn. #}
{% import "engine.sql" as engine %}
{% set was_unavailable = "_was_unavailable" | name %}
{% for computed, sql in store.recomputed.items() | reverse %}
SELECT
{% for column in store.columns %}
  {{ "CASE WHEN %s THEN %s ELSE %s END AS " % (was_unavailable, sql, column | name) if column == computed }}{{ column | name }},
{% endfor %}
  {{ was_unavailable }}
FROM (
{% endfor %}
SELECT
{% for column in store.columns %}
  {% if column in texts %}
  {% set real = ("_real_" ~ column) | name %}
  CASE WHEN {{ column | name }} = {{ placeholder | literal }}
    THEN CASE WHEN {{ real }} <> 'n' THEN substr({{ real }}, 2) END
    ELSE {{ column | name }}
  END AS
  {% endif %}
  {{ column | name }},
{% endfor %}
  (FALSE{% for column in texts %} OR {{ column | name }} = {{ placeholder | literal }}{% endfor %}) AS {{ was_unavailable }}
FROM (
  SELECT operations.*
  {% for column in texts %}
    {% set marked %}CASE WHEN {{ "_op" | name }} <> 'delete' AND coalesce({{ column | name }} <> {{ placeholder | literal }}, TRUE) THEN coalesce('v' || {{ column | name }}, 'n') END{% endset %}
    , {{ engine.last_present(marked) }} OVER (
      PARTITION BY {{ key | names }} ORDER BY {{ ["_seq", "_subseq"] | names }} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    ) AS {{ ("_real_" ~ column) | name }}
  {% endfor %}
  FROM ({{ log }}) operations
) marked
{{ ") resolved\n" * store.recomputed | length }}
