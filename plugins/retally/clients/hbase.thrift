// The part of HBase's Thrift2 protocol that hbase.py speaks. Only numbers and types cross the
// wire; fields that are left out here take the server's defaults.

struct TimeRange { 1: i64 start, 2: i64 stop }
struct Column { 1: binary family, 2: binary qualifier, 3: i64 timestamp }
struct NewCell { 1: binary family, 2: binary qualifier, 3: binary value }
struct Cell { 1: binary family, 2: binary qualifier, 3: binary value, 4: i64 timestamp }
struct Result { 1: binary key, 2: list<Cell> cells }

// A durability of 3 is SYNC_WAL. A Delete's kind is 1 for its columns, and 2 for their families.
struct Put { 1: binary key, 2: list<NewCell> cells, 3: i64 timestamp, 6: i32 durability = 3 }
struct Delete {
  1: binary key, 2: list<Column> columns, 3: i64 timestamp, 4: i32 kind = 1, 7: i32 durability = 3
}
union Mutation { 1: Put put, 2: Delete removal }
struct RowMutations { 1: binary key, 2: list<Mutation> mutations }

struct Get { 1: binary key, 2: list<Column> columns }
struct Scan {
  1: binary start, 2: binary stop, 3: list<Column> columns, 4: i32 caching, 5: i32 versions = 1,
  6: TimeRange times, 7: binary filter, 15: i32 limit
}

struct TableName { 1: binary space, 2: binary name }
struct Family { 1: binary name, 2: map<binary, binary> attributes }
struct Table { 1: TableName name, 2: list<Family> families }

exception Failure { 1: string message, 2: bool can_retry }

service HBase {
  list<Result> getMultiple(1: binary table, 2: list<Get> gets) throws (1: Failure failure)
  list<Result> getScannerResults(1: binary table, 2: Scan scan, 3: i32 rows)
    throws (1: Failure failure)
  void putMultiple(1: binary table, 2: list<Put> puts) throws (1: Failure failure)
  list<Delete> deleteMultiple(1: binary table, 2: list<Delete> deletes) throws (1: Failure failure)
  void mutateRow(1: binary table, 2: RowMutations mutations) throws (1: Failure failure)

  bool tableExists(1: TableName table) throws (1: Failure failure)
  bool isTableEnabled(1: TableName table) throws (1: Failure failure)
  Table getTableDescriptor(1: TableName table) throws (1: Failure failure)
  void createTable(1: Table table, 2: list<binary> splits) throws (1: Failure failure)
  void addColumnFamily(1: TableName table, 2: Family family) throws (1: Failure failure)
  void disableTable(1: TableName table) throws (1: Failure failure)
  void deleteTable(1: TableName table) throws (1: Failure failure)
}
