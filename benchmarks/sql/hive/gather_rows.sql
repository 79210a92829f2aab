{# Joins what Hive wrote to `folder` into one `file`, and names its columns as in the `rollup`. #}
COPY (
  FROM read_parquet({{ (folder / "[0-9]*") | literal }}) exported({{ rollup.types | join(", ") }})
) TO {{ file | literal }} (FORMAT parquet)
