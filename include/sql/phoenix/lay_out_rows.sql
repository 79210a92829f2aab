{# For DuckDB: signed `rows` of `relation` under the names that `layout` gives its columns, and with
   the hidden ones. Phoenix stores '' as NULL, so the digest and the list tell them apart.
   Copies are keyed by the digest: its recipe must not change. #}
SELECT
{% for source, column in layout.sources.items() %}
  {{ "nullif(%s, '')" % source | name if source in layout.texts else source | name }} AS {{ column.name | name }},
{% endfor %}
{% if layout.digest %}
  md5(concat_ws(',', ''{% for source in relation.key %}, coalesce(hex(CAST({{ source | name }} AS string)), '-'){% endfor %})) AS {{ layout.digest.name | name }},
{% endif %}
{% if layout.empties %}
  nullif(concat_ws(',', NULL{% for source in layout.texts %}, CASE WHEN {{ source | name }} = '' THEN {{ layout.sources[source].name | literal }} END{% endfor %}), '') AS {{ layout.empties.name | name }},
{% endif %}
  TRUE AS {{ layout.mark.name | name }},
  _sign
FROM ({{ rows }}) signed
