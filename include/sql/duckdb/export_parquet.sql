{# Writes `rows` to `file`, in groups of `group_rows` if that is given. #}
COPY ({{ rows }}) TO {{ file | literal }} (FORMAT parquet{{ ", ROW_GROUP_SIZE %d" % group_rows if group_rows is defined }})
