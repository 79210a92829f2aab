# Call records, one a routing attempt, summed by five minutes and reported by the hour.
dag:
  description: Call records, a five-minute summary, and answer-seizure ratios
  tags: [example]

tables:
  cdr_fact:
    kind: events
    source: {files: "landing/cdr/*.csv"}
    columns:
      id: bigint
      call_ts: timestamp
      geo_id: int
      cust_id: smallint
      vend_id: smallint
      cust_rel_id: smallint
      vend_rel_id: smallint
      rte: tinyint          # the attempt's number within its call, from 1
      cnct: tinyint         # 1 if it connected
      early_event: tinyint  # 1 if it failed and the call went on to another route
      duration: double      # seconds
      i_pdd: bigint         # post-dial delays at ingress and egress, in milliseconds
      e_pdd: bigint
    time: call_ts
    key: [id, call_ts]

  geography_dim:
    kind: lookup
    source: {files: "landing/geography/*.csv"}
    columns: {geo_id: int, state: string, npa: string}
    key: [geo_id]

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

  # The answer-seizure ratio is connects over attempts. Adjusted, it is connects over calls.
  asr_hourly:
    kind: rollup
    from: cdr_summary
    join: [geography_dim]
    every: 1h
    by: [state, npa]
    measures:
      attempts: sum(cnt)
      connects: sum(sum_cnct)
      calls: sum(cnt) - sum(sum_ee)
      asr: sum(sum_cnct) / sum(cnt)
      adjusted_asr: sum(sum_cnct) / (sum(cnt) - sum(sum_ee))

  # Filter on an hour and an area code to find the vendor behind a poor ratio.
  vendor_asr:
    kind: view
    sql: |
      SELECT timemachine(s.call_ts, 60, 0) AS call_hour, g.npa, s.vend_id,
             sum(s.cnt) AS attempts,
             sum(s.sum_cnct) AS connects,
             sum(s.sum_cnct) / sum(s.cnt) AS asr
      FROM cdr_summary s JOIN geography_dim g ON s.geo_id = g.geo_id
      GROUP BY timemachine(s.call_ts, 60, 0), g.npa, s.vend_id
