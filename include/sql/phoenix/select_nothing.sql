{# No row of `table`, for the sake of its columns' types. #}
SELECT * FROM {{ table.sql }} LIMIT 0
