{# Turns `files` of `columns` into the Parquet `file`. #}
{% from "parts.sql" import read %}
COPY (FROM {{ read(files, columns) }}) TO {{ file | literal }} (FORMAT parquet)
