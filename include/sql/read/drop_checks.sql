{# Leaves only the good rows and their columns. any_skipped: whether there are rows to delete. #}
{% if any_skipped %}
DELETE FROM incoming WHERE _reason = '';
{% endif %}
ALTER TABLE incoming DROP _reason;
ALTER TABLE incoming DROP IF EXISTS _table
