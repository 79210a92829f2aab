{# The stored `rows` whose columns lie within `bounds`, which lets files and stripes be skipped. #}
SELECT {{ columns | names }} FROM ({{ rows }}) stored
WHERE TRUE
{% for column, (low, high) in bounds.items() %}
  AND {{ column | name }} BETWEEN {{ low | literal }} AND {{ high | literal }}
{% endfor %}
