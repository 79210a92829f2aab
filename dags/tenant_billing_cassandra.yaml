# tenant_billing on servers: events from Cassandra, sums in Hive, and the bills in MySQL.
#
#   CREATE TABLE billing.usage_events (
#     day date, tenant_id text, event_ms bigint, id text, payload_type text, payload_value bigint,
#     PRIMARY KEY ((day, tenant_id), event_ms, id)
#   );
warehouse: hiveserver2_default
staging: staging  # on a cluster, a folder that Hive can reach too: hdfs://namenode:8020/retally
dag:
  description: Storage used by each tenant, from Cassandra through Hive into MySQL
  tags: [example]
  is_paused_upon_creation: true

tables:
  usage_events:
    kind: events
    source:
      cassandra: cassandra_default
      table: billing.usage_events
      partition: {column: day}  # An hourly poll then reads only recent days' partitions.
      sweep: 24h                # An event that is over an hour late is billed within this.
    columns:
      id: string
      event_ts: {type: timestamp, from: event_ms, format: epoch_ms}
      tenant_id: string
      payload_type: string  # ContentBandwidth-In is an upload, ContentBandwidth-Out a deletion
      payload_value: bigint
    time: event_ts
    key: [id, event_ts]

  usage_hourly:
    kind: rollup
    from: usage_events
    every: 1h
    by: [tenant_id]
    measures:
      uploaded: sum(CASE WHEN payload_type = 'ContentBandwidth-In' THEN payload_value ELSE 0 END)
      deleted: sum(CASE WHEN payload_type = 'ContentBandwidth-Out' THEN payload_value ELSE 0 END)

  tenant_usage:
    kind: rollup
    from: usage_hourly
    by: [tenant_id]
    measures:
      current_usage: sum(uploaded) - sum(deleted)
      history_usage: sum(deleted)
    publish:
      - {sql: mysql_default, table: tenant_usage}

  # Three days after its end a month closes. Later events are booked in invoices_adjustments.
  invoices:
    kind: rollup
    from: usage_hourly
    every: 1mo
    by: [tenant_id]
    close_after: 3d
    measures:
      bytes_uploaded: sum(uploaded)
      bytes_deleted: sum(deleted)
    publish:
      - {sql: mysql_default, table: invoices}
      - {sql: mysql_default, table: invoice_adjustments, of: adjustments}
