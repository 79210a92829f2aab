{# The first and last `time` on each day that has incoming rows. #}
SELECT min({{ time | name }}), max({{ time | name }}) FROM incoming GROUP BY {{ time | name }}::date
