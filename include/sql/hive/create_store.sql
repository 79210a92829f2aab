{# Makes `store`, and marks it with `stamp`. #}
{% from "macros.sql" import typed %}
CREATE TABLE IF NOT EXISTS {{ db }}{{ store.table | name }} (
  {{ typed(store.columns) }},
  `_batch` bigint, `_gone` bigint, `_slot` string, `_note` string
)
PARTITIONED BY (retally_part string)
{% if store.hive %}
CLUSTERED BY ({{ store.hive.clustered_by | names }}) INTO {{ store.hive.buckets }} BUCKETS
{% endif %}
STORED AS ORC
TBLPROPERTIES ('transactional' = 'true', 'orc.compress' = 'SNAPPY', 'retally' = {{ stamp | literal }})
