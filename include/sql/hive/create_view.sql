{# Makes or replaces `view`, and marks it with `stamp`. #}
CREATE OR REPLACE VIEW {{ db }}{{ view | name }} TBLPROPERTIES ('retally' = {{ stamp | literal }}) AS
{{ select }}
