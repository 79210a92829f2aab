{# Writes the rows of `files` of `columns` to `file`, in the format that its name tells. #}
{% from "parts.sql" import read %}
COPY (FROM {{ read(files, columns) }}) TO {{ file | literal }}
