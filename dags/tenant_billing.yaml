# What each tenant stores and has deleted, in bytes, and invoices that stay as they were sent.
dag:
  description: Storage used by each tenant, and monthly invoices with adjustments
  tags: [example]

tables:
  usage_events:
    kind: events
    source: {files: "landing/usage/*.csv"}
    columns:
      id: string
      event_ts: timestamp
      tenant_id: string
      payload_type: string  # ContentBandwidth-In is an upload, ContentBandwidth-Out a deletion
      payload_value: bigint
    time: event_ts
    key: [id]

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
