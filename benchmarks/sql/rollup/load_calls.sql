{# Appends `files` of `columns` to the facts. #}
{% from "parts.sql" import read, typed %}
CREATE TABLE IF NOT EXISTS cdr_fact ({{ typed(columns) }});
INSERT INTO cdr_fact FROM {{ read(files, columns) }}
