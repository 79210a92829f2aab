{# Makes `overlay`, a Hive table of `columns` over the HBase `table`, where `mapping` finds them.
   It is external, so that dropping it leaves HBase's rows alone. #}
{% from "macros.sql" import typed %}
CREATE EXTERNAL TABLE IF NOT EXISTS {{ db }}{{ overlay | name }} (`_key` string, {{ typed(columns) }})
STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
WITH SERDEPROPERTIES ('hbase.columns.mapping' = {{ ([":key"] + mapping) | join(",") | literal }})
TBLPROPERTIES (
  'hbase.table.name' = {{ table | literal }},
  'hbase.scan.cache' = '1000',
  'external.table.purge' = 'false',
  'retally' = {{ stamp | literal }}
)
