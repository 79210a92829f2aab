{# The events in `scope` of a `source` table that is read where it is, with the fields of `shape`.
   `partitions` holds ranges of its partition column that have them all, or is none. If they
   were uploaded from Phoenix, `rows` has them instead. #}
{% from "macros.sql" import qualified, within %}
{% set computed = shape.fields | selectattr("expr") | list %}
SELECT {{ shape.fields | map(attribute="name") | names }}
FROM (
  {% for field in computed | reverse %}
  SELECT earlier.*, {{ field.expr }} AS {{ field.name | name }} FROM (
  {% endfor %}
  SELECT
  {% for field in shape.fields | rejectattr("expr") %}
    CAST({{ field.source | name }} AS {{ field.type }}) AS {{ field.name | name }}{{ "," if not loop.last }}
  {% endfor %}
  FROM {{ "(%s) uploaded" % rows if rows is defined else qualified(source.table) }}
  {% if partitions %}
  {% set partition = "CAST(%s AS string)" % source.partition.column | name %}
  WHERE
  {% for first, last in partitions %}
    {{ "OR " if not loop.first }}({{ partition }} >= {{ first | literal }}{{ " AND %s <= %s" % (partition, last | literal) if last }})
  {% endfor %}
  {% endif %}
  {{ ") earlier " * computed | length }}
) events
WHERE {{ within(shape.time, scope) }}
