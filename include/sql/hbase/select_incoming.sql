{# Some `columns` of the incoming rows. #}
SELECT {{ columns | names }} FROM incoming
