# Trips that trucks report when they next have a signal.
dag:
  description: Fuel economy by truck
  tags: [example]

tables:
  truck_mileage:
    kind: events
    source: {files: "landing/truck_mileage/*.jsonl"}
    columns:
      truckid: string
      driverid: string
      ended_at: timestamp
      miles: double
      gas: double
      mpg: {type: double, expr: miles / gas}
    time: ended_at
    key: [truckid, ended_at]

  mileage_daily:
    kind: rollup
    from: truck_mileage
    every: 1d
    by: [truckid]
    measures:
      trips: count(*)
      total_miles: sum(miles)
      total_gas: sum(gas)
      avg_mpg: avg(mpg)

  mileage_by_truck:
    kind: rollup
    from: truck_mileage
    by: [truckid]
    measures:
      trips: count(*)
      avg_mpg: avg(mpg)
      median_mpg: percentile(mpg, 0.5)
