{# The full name of one of the pipeline's tables. #}
{{ db }}{{ table | name }}
