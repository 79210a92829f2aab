{# The partitions of `store`. #}
SHOW PARTITIONS {{ db }}{{ store.table | name }}
