{# Signed `rows` with `columns` and a `_key`: 128 bits of a hash of their `key`, which so may be long
   or NULL. A time in the key goes in front, to keep recent rows together. This is a stored format. #}
{% set times = key.items() | selectattr(1, "eq", "timestamp") | map("first") | list %}
SELECT
  {{ columns | names }},
  {% if times %}
  coalesce(strftime({{ times[0] | name }}, '%Y%m%d%H%M'), '') ||
  {% endif %}
  left(sha256(''
    {% for column in key %}
    || coalesce(strlen({{ column | name }}::string) || ':' || {{ column | name }}::string, '-')
    {% endfor %}
  ), 32) AS _key,
  _sign
FROM ({{ rows }})
