{# Writes `rows` to `file`, for Hive to read. #}
COPY ({{ rows }}) TO {{ file | literal }} (FORMAT parquet)
