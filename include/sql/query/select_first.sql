{# The first `limit` of `rows`, in the order of `by`, with `columns`. #}
SELECT {{ columns | names }} FROM ({{ rows }}) listed ORDER BY {{ by | names }} LIMIT {{ limit }}
