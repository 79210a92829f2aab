{# The `table` that a hand-written DAG would keep. #}
CREATE TABLE {{ table }} (
  event_ts datetime(6), tenant varchar(64), events bigint, uploaded bigint, deleted bigint,
  charge decimal(38,2), mean_seconds double, longest double,
  PRIMARY KEY (event_ts, tenant)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin
