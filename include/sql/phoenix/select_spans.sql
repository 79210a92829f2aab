{# For DuckDB: for each hour of the `rows` that come, bounds on their `time` that allow for rounding. #}
SELECT date_trunc('second', min({{ time | name }})), max({{ time | name }}) + INTERVAL 1 MILLISECOND FROM ({{ rows }}) signed
WHERE _sign > 0 GROUP BY date_trunc('hour', {{ time | name }})
