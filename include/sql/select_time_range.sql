{# The first `time` of `rows`, and the last one that is not after `now`. #}
SELECT min({{ time | name }}) AS first_time, max(CASE WHEN {{ time | name }} <= {{ now | literal }} THEN {{ time | name }} END) AS clock
FROM ({{ rows }}) timed
