{# The users of each city in `table`, and their latest login. #}
SELECT city, count(*) AS users, max(last_login) AS last_login FROM {{ table }} GROUP BY city
