{# Lays a `table` of `columns` over the Parquet files at `location`, until the session ends. #}
{% from "macros.sql" import typed %}
CREATE TEMPORARY EXTERNAL TABLE {{ db }}{{ table | name }} ({{ typed(columns) }})
STORED AS PARQUET LOCATION {{ location | literal }}
