{# The `totals` of up to `limit` `groups`, over those of `rows` whose `time` lies in `scope` and that
   have the values in `equal`. Groups, totals and the keys of `equal` are SQL over a row. #}
{% from "macros.sql" import within %}
{% set keys = ["_key", "_time"][:groups | length] %}
SELECT {{ keys | names }}, {{ totals | join(", ") }}
FROM (
  SELECT asked.*
  {% for group in groups %}
    , {{ group }} AS {{ keys[loop.index0] | name }}
  {% endfor %}
  FROM ({{ rows }}) asked
  WHERE {{ within(time, scope) }}
  {% for term, value in equal.items() %}
    AND {{ term }} {{ "IS NULL" if value is none else "= " ~ value | literal }}
  {% endfor %}
) keyed
GROUP BY {{ keys | names }}
LIMIT {{ limit }}
