{# All of `table`. #}
SELECT * FROM {{ db }}{{ table | name }}
