{# One row of parts for each group of `rollup`, from all its rows of parts in `sources`.
   With `stored`, they are the store's own rows, and `_batch` is passed on. #}
{% from "macros.sql" import leading %}
SELECT {{ leading(rollup.groups) }}{{ "max(%s) AS %s," % ("_batch" | name, "_batch" | name) if stored }}
{% for part in rollup.parts %}
  {{ part.combine }} AS {{ part.name | name }}{{ "," if not loop.last }}
{% endfor %}
FROM (
{% for source in sources %}
  SELECT {{ leading(rollup.groups) }}{{ leading(["_batch"]) if stored }}{{ rollup.parts | map(attribute="name") | names }} FROM ({{ source }}) source_{{ loop.index }}
  {{ "UNION ALL" if not loop.last }}
{% endfor %}
) parts
{{ "GROUP BY " ~ rollup.groups | names if rollup.groups }}
