{# The incoming rows with a value in `timestamps` that Hive's ORC would give back a second late. #}
{% for column in timestamps %}
SELECT _file, _row, concat({{ column | literal }}, ': Hive cannot store ', {{ column | name }}, ', a fraction of the last second of 1969') AS reason
FROM incoming WHERE {{ column | name }} > TIMESTAMP '1969-12-31 23:59:59' AND {{ column | name }} < TIMESTAMP '1970-01-01'
{{ "UNION ALL" if not loop.last }}
{% endfor %}
