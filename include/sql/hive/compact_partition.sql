{# Queues the compaction of one `partition` of `store`, without waiting for it. #}
ALTER TABLE {{ db }}{{ store.table | name }} PARTITION (retally_part = {{ partition | literal }}) COMPACT 'major'
