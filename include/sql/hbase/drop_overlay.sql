{# Removes `overlay` from Hive, and nothing from HBase. #}
DROP TABLE IF EXISTS {{ db }}{{ overlay | name }}
