{# Makes the recipe's tables in `database`: facts over the folder `facts`, and a summary filled
   from the folder `summary`. #}
{% from "parts.sql" import typed %}
DROP DATABASE IF EXISTS {{ database }} CASCADE;
CREATE DATABASE {{ database }};
USE {{ database }};
CREATE EXTERNAL TABLE cdr_fact ({{ typed(columns) }})
STORED AS PARQUET LOCATION '{{ facts.as_uri() }}';
CREATE TEMPORARY EXTERNAL TABLE history ({{ typed(rollup.types) }})
STORED AS PARQUET LOCATION '{{ summary.as_uri() }}';
CREATE TABLE cdr_summary ({{ typed(rollup.types) }})
CLUSTERED BY (geo_id) INTO 32 BUCKETS
STORED AS ORC TBLPROPERTIES ('orc.compress' = 'ZLIB', 'transactional' = 'true');
INSERT INTO cdr_summary SELECT * FROM history
