{# Makes `table` with `columns`, the first of which are its `key`. `salt` and `row_timestamp`, the
   name of a column, may be none. Every cell of such a row has one time, so a NULL must be stored:
   as a delete, it would hide the values that follow. #}
CREATE TABLE IF NOT EXISTS {{ table.sql }} (
{% for column in columns %}
  {{ column.name | name }} {{ column.declaration }}{{ " NOT NULL" if not column.nullable }},
{% endfor %}
  CONSTRAINT PK PRIMARY KEY ({% for column in key %}{{ column | name }}{{ " ROW_TIMESTAMP" if column == row_timestamp }}{{ ", " if not loop.last }}{% endfor %})
) STORE_NULLS = {{ "true" if row_timestamp else "false" }}{{ ", SALT_BUCKETS = %d" % salt if salt }}
