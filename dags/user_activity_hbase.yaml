# Op-logs are staged in Hive, and their live rows kept in HBase. Hive reads those through overlays.
# Besides the columns below, each log has row_id, op and op_timestamp.
warehouse: hiveserver2_default
staging: staging  # on a cluster, a folder that Hive can reach too: hdfs://namenode:8020/retally
dag:
  description: Op-logs staged in Hive and replayed into HBase
  tags: [example]
  is_paused_upon_creation: true

tables:
  active_user:
    kind: changes
    source: {files: "landing/active_user/*.csv"}
    columns: {user_id: int, first_name: string, last_name: string}
    key: [user_id]
    publish:
      - {hbase: hbase_default, table: ActiveUser, overlay: active_user_in_hbase}

  user_activity:
    kind: changes
    source: {files: "landing/user_activity/*.csv"}
    columns:
      user_id: int
      last_login_time: timestamp
      ancestor_ids: string  # a list, such as "1000, 1010, 1011"
    key: [user_id]
    publish:
      - {hbase: hbase_default, table: UserActivity, overlay: user_activity_in_hbase}
