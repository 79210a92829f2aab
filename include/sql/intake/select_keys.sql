{# The `key` of each incoming row. #}
SELECT {{ key | names }} FROM incoming
