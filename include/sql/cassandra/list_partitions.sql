{# The partition `key` of each of a `table`'s partitions. #}
SELECT DISTINCT {{ key | names }} FROM {{ table.keyspace_name | name }}.{{ table.name | name }}
