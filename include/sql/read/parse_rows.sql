{# Types and checks the rows of a scan, and adds them all to `incoming` with their `_reason`.
   scan: the files and their format. inputs: what it takes from each row. shape, source: the
   declarations. log: the change-log format, if any. lowest: a snapshot's `_seq`.
   placeholder: Debezium's. exact_digits: gives a type's precision and scale.
   quick: read only the usual spellings, and fail at the first row that is not good. #}
{% import "read/values.sql" as values %}
{% if log %}{% import "read/logs/" ~ log ~ ".sql" as format with context %}{% endif %}
{% set nulls = (source.nulls | list) + (['\\N'] if scan.format == "csv" else []) %}
{% set blanks = (nulls + [""]) | map("literal") | join(", ") %}
{% set needed = shape.key + (shape.time,) + (shape.log.sequence if log == "declared" else ()) %}

INSERT INTO incoming
WITH _scanned AS (
  {% include "read/scan_" ~ scan.format ~ ".sql" %}

),

_opened AS (
  {% if log %}{{ format.open() }}{% else %}FROM _scanned{% endif %}
),

_cast AS (
  SELECT
    *,
    {% for field in shape.fields %}
    {% if not field.expr %}
    {% set input = "_in%d" % loop.index0 %}
    {% set kind = scan.types.get(input) %}
    {% set value = values.typed(input, field, kind, scan, source, exact_digits(field.type), quick) %}
    {% if nulls and not kind and (source.nulls or field.type == "string") %}
    CASE WHEN {{ input if field.type == "string" else values.trimmed(input) }}
      NOT IN ({{ nulls | map("literal") | join(", ") }}) THEN {{ value }} END
    {% else %}
    {{ value }}
    {% endif %}
    AS _value{{ loop.index0 }},
    {% endif %}
    {% endfor %}
  FROM _opened
),

_typed0 AS (
  SELECT
    *,
    {% for field in shape.fields %}
    {% if not field.expr %}
    {{ values.storable("_value%d" % loop.index0, field.type) }} AS {{ field.name | name }},
    {% endif %}
    {% endfor %}
  FROM _cast
),

{% set computed = shape.fields | selectattr("expr") | list %}
{% for field in computed %}
{% set result = "_result%d" % shape.fields.index(field) %}
-- The struct tells a failure, which is NULL, from a NULL result.
_typed{{ loop.index }} AS (
  SELECT *, {{ values.storable(result ~ ".value", field.type) }} AS {{ field.name | name }}
  FROM (
    SELECT *, try({'value': CAST(({{ field.expr }}) AS {{ field.type }})}) AS {{ result }}
    FROM _typed{{ loop.index0 }}
  )
),
{% endfor %}

_ordered AS (
  {% if log %}{{ format.order("_typed%d" % computed | length) }}
  {% else %}FROM _typed{{ computed | length }}{% endif %}
)

SELECT
  {% for field in shape.fields %}
  {{ "CASE WHEN _op <> 'truncate' THEN %s END" % field.name | name if log == "debezium" else field.name | name }},
  {% endfor %}
  _file,
  NULL AS _row,
  {% if log %}
  _op, _op_time, _seq, _subseq,
  CASE WHEN NOT _is_marker THEN _table END,
  {% endif %}
  CASE
    WHEN _fault IS NOT NULL THEN _fault
    {% if log %}
    WHEN _is_marker THEN ''
    {% if shape.log_table %}
    WHEN NOT _is_chosen THEN ''
    {% endif %}
    WHEN _log_fault IS NOT NULL THEN {{ "system.main.error('unusual')" if quick else "_log_fault" }}
    {% if log == "debezium" %}WHEN _op = 'truncate' THEN NULL{% endif %}
    {% endif %}
    {% for field in shape.fields %}
    {% set column, label = field.name | name, ("column " ~ field.name ~ ": ") | literal %}
    {% set text, result = "_in%d::string" % loop.index0, "_result%d" % loop.index0 %}
    {% if field.expr %}
    WHEN {{ column }} IS NULL AND ({{ result }} IS NULL OR {{ result }}.value IS NOT NULL)
      THEN {{ label }} || 'its expression overflows or does not fit {{ field.type }}'
    {% elif field.type == "string" or ("int" in field.type and values.is_proven(field, scan, source, quick)) %}
    {% elif quick %}
    WHEN CASE WHEN {{ column }} IS NULL THEN {{ text }} NOT IN ({{ blanks }}) END THEN system.main.error('unusual')
    {% else %}
    WHEN CASE WHEN {{ column }} IS NULL THEN {{ values.trimmed(text) }} NOT IN ({{ blanks }}) END
      THEN {{ label }} || {{ values.quoted(text) }} || ' does not fit {{ field.type }}'
        || {{ values.hint(text, field, source) }}
    {% endif %}
    {% if field.name in needed %}
    WHEN {{ column }} IS NULL THEN {{ label }} || 'it is empty, but every row needs it'
    {% endif %}
    {% endfor %}
    {% if log %}
    WHEN _seq IS NULL OR _subseq IS NULL THEN 'its sequence is out of range'
    {% endif %}
  END::string AS _reason
FROM _ordered
