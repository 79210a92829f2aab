# Call records land in Phoenix, and stay there. Their five-minute summaries are merged into Hive.
# cdr_phoenix.sql makes the two Phoenix tables.
schedule: "*/5 * * * *"
warehouse: hiveserver2_default
staging: staging  # on a cluster, a folder that Hive can reach too: hdfs://namenode:8020/retally
dag:
  description: Call records in Phoenix, summed by five minutes into Hive
  tags: [example]
  is_paused_upon_creation: true

tables:
  cdr_fact:
    kind: events
    source:
      phoenix: phoenix_default
      table: CDR_FACT
      lookback: 60m   # each run reads from this long before the last one
      sweep: 1h       # and this often, all of history, for the rows that came later still
    columns:
      id: bigint
      call_ts: timestamp
      geo_id: int
      cust_id: smallint
      vend_id: smallint
      rte: tinyint
      cnct: tinyint
      early_event: tinyint
      duration: double
      i_pdd: bigint
      e_pdd: bigint
    time: call_ts

  geography_dim:
    kind: lookup
    source: {phoenix: phoenix_default, table: GEOGRAPHY_DIM}
    columns: {geo_id: int, state: string, npa: string}
    key: [geo_id]

  # Phoenix does all of this rollup's grouping and adding.
  cdr_summary:
    kind: rollup
    from: cdr_fact
    every: 5m
    by: [geo_id, cust_id, vend_id]
    measures:
      cnt: count(*)
      sum_cnct: sum(cnct)
      sum_ee: sum(early_event)
      sum_rte: sum(rte)
      max_rte: max(rte)
      sum_dur: sum(duration)
      sum_ipdd: sum(i_pdd)
      sum_epdd: sum(e_pdd)
    hive: {clustered_by: [geo_id], buckets: 32}

  asr_hourly:
    kind: rollup
    from: cdr_summary
    join: [geography_dim]
    every: 1h
    by: [state, npa]
    measures:
      attempts: sum(cnt)
      asr: sum(sum_cnct) / sum(cnt)
      adjusted_asr: sum(sum_cnct) / (sum(cnt) - sum(sum_ee))
