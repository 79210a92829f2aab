{# A row if any of the signed `rows` comes with a NUL character in `column`. #}
SELECT 1 FROM ({{ rows }}) WHERE _sign > 0 AND contains({{ column | name }}, chr(0)) LIMIT 1
