{# Keeps the rows of `select` in a `table` that ends with the session. #}
CREATE TEMPORARY TABLE {{ db }}{{ table | name }} STORED AS ORC TBLPROPERTIES ('orc.compress' = 'NONE') AS
{{ select }}
