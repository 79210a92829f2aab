{# `delta` without the pairs in which a row of `store` leaves and comes back the same. Floats that
   are within `tolerance` of each other, relative to their size or to `floor`, are the same. #}
{% set floats = [] %}
{% for column, type in store.columns.items() if tolerance and type in ("float", "double") and column not in store.key %}
{% set _ = floats.append(column) %}
{% endfor %}
{% set pair = "OVER (PARTITION BY %s)" % store.columns | reject("in", floats) | names %}
SELECT {{ store.columns | names }}, {{ "_batch" | name }}, {{ "_sign" | name }}
FROM (
  SELECT
    signed.*,
    sum({{ "_sign" | name }}) {{ pair }} = 0
    {% for column in floats | map("name") %}
    AND (count({{ column }}) {{ pair }} = 0 OR count({{ column }}) {{ pair }} = 2 AND (
      max({{ column }}) {{ pair }} = min({{ column }}) {{ pair }}
      OR max({{ column }}) {{ pair }} - min({{ column }}) {{ pair }} <= {{ tolerance | literal }} * greatest(abs({{ column }}), {{ floor }})))
    {% endfor %}
    AS {{ "_unchanged" | name }}
  FROM ({{ delta }}) signed
) paired
WHERE NOT {{ "_unchanged" | name }}
