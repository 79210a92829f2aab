{# Makes or replaces `view`, and marks it with `stamp`. #}
CREATE OR REPLACE VIEW {{ view | name }} AS
{{ select }}
;
COMMENT ON VIEW {{ view | name }} IS {{ stamp | literal }};
