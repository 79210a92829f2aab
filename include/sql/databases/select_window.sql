{# A source's `columns`, for the rows whose `time` is from `start` up to `end`. Either may be none,
   and without a start, rows with no time are included. #}
{% import "databases/server.sql" as server with context %}
SELECT
{% for column in columns %}
  {# MySQL would send six digits of a FLOAT, and a BIT as bytes. #}
  {{ column.name | name }}{{ {"float": " + 0e0", "bit": " + 0"}.get(column.type, "") if not server.is_postgres }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ server.this }}
{% if start is not none %}
WHERE {{ time.name | name }} >= {{ start | literal }}
{% if end is not none %}AND {{ time.name | name }} < {{ end | literal }}{% endif %}
{% elif end is not none %}
WHERE {{ time.name | name }} < {{ end | literal }} OR {{ time.name | name }} IS NULL
{% endif %}
