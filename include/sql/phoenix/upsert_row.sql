{# Writes `columns` of a row of `table`. `dynamic` is the one that it does not declare, or none. #}
UPSERT INTO {{ table.sql }} ({% for column in columns %}{{ column.name | name }}{{ " BOOLEAN" if column.name == dynamic }}{{ ", " if not loop.last }}{% endfor %})
VALUES ({% for column in columns %}?{{ ", " if not loop.last }}{% endfor %})
