{# The stored `rows` that came from files with one of `digests`, as rows that leave. #}
SELECT stored.*, -1 AS {{ "_sign" | name }} FROM ({{ rows }}) stored
WHERE {{ "_digest" | name }} IN ({{ digests | map("literal") | join(", ") }})
