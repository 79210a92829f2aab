{# A `table`'s `columns`, `by` its partition `key` or by a range of its token, and compared with
   `time` by each of `operators`. `uuids` gives the timeuuid behind a column that is the time of one,
   and `as_millis` names the times that are wanted as numbers.
   Where the time clusters the rows or has an index, Cassandra seeks rather than filters. #}
{% set token = "token(%s)" % key | names %}
SELECT
{% for column in columns %}
  {% set reading = "toUnixTimestamp(%s)" if column in as_millis else "toTimestamp(%s)" if column in uuids else "%s" %}
  {{ reading % uuids.get(column, column) | name }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ table.keyspace_name | name }}.{{ table.name | name }}
{% if by == "token" %}
WHERE {{ token }} > ? AND {{ token }} <= ?
{% elif by == "key" %}
WHERE {{ key | map("name") | join(" = ? AND ") }} = ?
{% endif %}
{% for operator in operators %}
{{ "AND" if by or not loop.first else "WHERE" }}
  {{ uuids.get(time.name, time.name) | name }} {{ operator }} {{ "minTimeuuid(?)" if time.name in uuids else "?" }}
{% endfor %}
{{ "ALLOW FILTERING" if operators }}
