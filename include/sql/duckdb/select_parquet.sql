{# The rows of a Parquet `file`. #}
SELECT * FROM read_parquet({{ file | literal }})
