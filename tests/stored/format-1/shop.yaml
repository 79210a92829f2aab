tables:
  sales:
    kind: events
    source: {files: "in/sales*.csv"}
    columns: {id: int, ts: timestamp, shop: string, qty: bigint, price: "decimal(9,2)"}
    time: ts
    key: [id]
    keep: 2d
    on_bad_row: reject
  shops:
    kind: lookup
    source: {files: in/shops.csv}
    columns: {shop: string, area: string}
    key: [shop]
  orders:
    kind: changes
    source: {files: "in/orders*.csv"}
    columns: {id: int, shop: string, qty: bigint}
    key: [id]
  bills: {kind: rollup, from: sales, every: 1d, measures: {total: sum(qty)}, close_after: 1h}
  totals: {kind: rollup, from: sales, measures: {n: count(*), mean: avg(qty), most: max(price)}}
  areas: {kind: rollup, from: orders, join: [shops], by: [area], measures: {total: sum(qty)}}
  busiest: {kind: view, sql: SELECT max(total) AS total FROM areas}
