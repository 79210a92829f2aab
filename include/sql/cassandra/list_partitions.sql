{# The partition `key` of each of a `table`'s partitions, or of `only_one`. #}
SELECT DISTINCT {{ key | names }} FROM {{ table.keyspace_name | name }}.{{ table.name | name }}
{{ "LIMIT 1" if only_one }}
