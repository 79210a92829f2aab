{# Whether the rows of `incoming` that have the same `key` are the same in all `columns`. #}
SELECT count(DISTINCT row({{ key | names }})) = count(DISTINCT row({{ columns | names }}))
FROM incoming
