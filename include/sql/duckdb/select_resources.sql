{# The cores and the bytes of memory that DuckDB may use. #}
SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))
