# Daily disk health readings, in the columns of Backblaze's Drive Stats files, served from HBase.
schedule: "@daily"
dag:
  description: Disk readings in HBase, keyed so that a month's failures lie together
  tags: [example]
  is_paused_upon_creation: true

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
    key: [day, serial_number]
    publish:
      - hbase: hbase_default
        table: HardDrives
        # The failures between two dates are one range scan a month, and no other row is read.
        row_key: ["quantum(day, 1mo)", failure, day, serial_number]
        indexes: [serial_number]  # for one drive's history
