{# `delta`, with each change to a bucket of `rollup` that starts before `closed` replaced by one
   new row, which holds the difference and is marked `booked_at`. A sum that stays NULL has none. #}
{% from "macros.sql" import leading %}
{% set store, sign = rollup.store, "_sign" | name %}
{% set amounts = store.columns | reject("in", store.key) | list %}
{% set is_closed = "%s < %s" % (store.time | name, closed | literal) %}
SELECT {{ store.key | names }}, {{ amounts | names }}, {{ "_batch" | name }}, {{ sign }}
FROM ({{ delta }}) open_buckets
WHERE NOT coalesce({{ is_closed }}, FALSE)
UNION ALL
SELECT {{ leading(rollup.groups) }}{{ booked_at | literal }}, {{ amounts | names }}, NULL, 1
FROM (
  SELECT {{ leading(rollup.groups) }}
  {% for amount in amounts | map("name") %}
    sum(CASE WHEN {{ sign }} < 0 THEN -{{ amount }} ELSE {{ amount }} END) AS {{ amount }}{{ "," if not loop.last }}
  {% endfor %}
  FROM ({{ delta }}) closed_buckets
  WHERE {{ is_closed }}
  GROUP BY {{ rollup.groups | names }}
) differences
WHERE {% for amount in amounts %}{{ amount | name }} <> 0{{ " OR " if not loop.last }}{% endfor %}
