{# Removes all the rows of the `files` that are held. #}
DELETE FROM incoming WHERE _file IN ({{ files | join(", ") }});
DELETE FROM bad WHERE _file IN ({{ files | join(", ") }});
