{# Reads `files` of `columns` into memory, and no more. #}
{% from "parts.sql" import read %}
CREATE TEMP TABLE batch AS FROM {{ read(files, columns) }}
