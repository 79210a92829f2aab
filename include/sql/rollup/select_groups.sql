{# The groups of `rollup` that projected `rows` fall in. #}
SELECT DISTINCT {{ rollup.groups | names or "1 AS only_group" }} FROM ({{ rows }}) projected
