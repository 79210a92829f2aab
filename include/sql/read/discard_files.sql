{# Deletes every row of some files. files: their numbers. #}
DELETE FROM incoming WHERE _file IN {{ files }};
DELETE FROM bad WHERE _file IN {{ files }}
