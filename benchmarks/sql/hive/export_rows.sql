{# Writes the rows of `query` to `folder`, which is far quicker than fetching them. #}
INSERT OVERWRITE DIRECTORY '{{ folder.as_uri() }}' STORED AS PARQUET {{ query }}
