{# Counts the call records that arrived, and those that a trailing window would never have seen.
   windows: for each file, the start of the window in the run that first had it. #}
SELECT count(*), count(*) FILTER (call_ts < window_start)
FROM (
{% for file, start in windows.items() %}
    SELECT call_ts, {{ start | literal }} AS window_start
    FROM read_csv({{ file | literal }}, header = true, types = {'call_ts': 'TIMESTAMP'})
    {{ "UNION ALL" if not loop.last }}
{% endfor %}
)
