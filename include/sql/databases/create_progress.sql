{# The table of each copy's progress. #}
{% import "databases/server.sql" as server with context %}
CREATE TABLE IF NOT EXISTS {{ server.this }} (
  table_name varchar(64) NOT NULL,
  token varchar(32) NOT NULL,
  progress {{ server.type("string") }} NOT NULL,
  PRIMARY KEY (table_name, token)
) {{ server.options }}
