{# What the catalog knows of `table`: a row for itself, and one for each column of its key.
   The parameters are the parts of its name. #}
SELECT COLUMN_NAME, IS_ROW_TIMESTAMP, TABLE_TYPE, SALT_BUCKETS, IMMUTABLE_ROWS, IMMUTABLE_STORAGE_SCHEME
FROM SYSTEM."CATALOG"
WHERE TENANT_ID IS NULL AND TABLE_SCHEM {{ "= ?" if table.parts | length > 1 else "IS NULL" }} AND TABLE_NAME = ?
  AND COLUMN_FAMILY IS NULL
ORDER BY KEY_SEQ
