{# Writes the `rollup` of the Parquet files in `facts` to the Parquet `file`. #}
{% from "parts.sql" import summarise %}
COPY ({{ summarise(rollup, "read_parquet(" ~ (facts / "*.parquet") | literal ~ ")") }})
TO {{ file | literal }} (FORMAT parquet)
