# Daily disk health readings, in the columns of Backblaze's Drive Stats files.
schedule: "@daily"
dag:
  description: Disk failures by model and temperature
  tags: [example]

tables:
  drive_days:
    kind: events
    source: {files: "landing/drive_stats/*.csv"}
    columns:
      day: {type: timestamp, from: date}
      serial_number: string
      model: string
      capacity_bytes: bigint
      failure: tinyint
      temperature: {type: int, from: smart_194_raw}
    time: day
    key: [day, serial_number]  # without the serial number, one day's drives would be one row

  failures_by_temperature:
    kind: rollup
    from: drive_days
    by: [model, temperature]
    measures:
      drive_days: count(*)
      failures: sum(failure)

  failures_by_model:
    kind: view
    sql: |
      SELECT model,
             sum(drive_days) AS drive_days,
             sum(failures) AS failures,
             365 * sum(failures) / sum(drive_days) AS annual_failure_rate
      FROM failures_by_temperature
      GROUP BY model
