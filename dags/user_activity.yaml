# Two tables of a family-tree site, rebuilt from op-logs that may come in any order.
# Besides the columns below, each log has row_id, op and op_timestamp.
dag:
  description: Current users and their activity, replayed from op-logs
  tags: [example]

tables:
  active_user:
    kind: changes
    source: {files: "landing/active_user/*.csv"}
    columns: {user_id: int, first_name: string, last_name: string}
    key: [user_id]

  user_activity:
    kind: changes
    source: {files: "landing/user_activity/*.csv"}
    columns:
      user_id: int
      last_login_time: timestamp
      ancestor_ids: string  # a list, such as "1000, 1010, 1011"
    key: [user_id]

  # A user who logs in again moves to another hour, and one who is deleted leaves.
  users_by_last_login:
    kind: rollup
    from: user_activity
    time: last_login_time
    every: 1h
    measures: {users: count(*)}

  active_user_report:
    kind: view
    sql: |
      SELECT u.user_id, u.first_name, u.last_name, a.last_login_time,
             length(a.ancestor_ids) - length(replace(a.ancestor_ids, ',', '')) + 1 AS ancestors
      FROM active_user u JOIN user_activity a ON a.user_id = u.user_id
