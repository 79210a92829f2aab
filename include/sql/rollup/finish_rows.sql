{# Whole stored rows of `rollup` from rows of `parts`, without the groups that have emptied.
   `base` marks them as its frozen base. With `stored`, `_batch` is passed on. #}
{% from "macros.sql" import leading %}
SELECT
{% for column, type in rollup.store.columns.items() %}
  {% if column in rollup.measures %}
  {{ rollup.measures[column] }} AS {{ column | name }}
  {%- elif column in ("_base", "_booked_at") %}
  CAST({{ "TRUE" if base else "NULL" }} AS {{ type }}) AS {{ column | name }}
  {%- else %}
  {{ column | name }}
  {%- endif %}{{ "," if not loop.last }}
{% endfor %}
  {{ ", " ~ "_batch" | name if stored }}
FROM (
  SELECT {{ leading(rollup.groups) }}{{ leading(["_batch"]) if stored }}
  {% for part in rollup.parts %}
    {{ "CASE WHEN %s > 0 THEN %s END AS " % (part.counted_by | name, part.name | name) if part.counted_by }}{{ part.name | name }}{{ "," if not loop.last }}
  {% endfor %}
  FROM ({{ parts }}) parts
  WHERE {{ rollup.row_count | name }} > 0
) present
