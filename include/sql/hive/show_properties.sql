{# The properties of `table`, among which is its stamp. #}
SHOW TBLPROPERTIES {{ db }}{{ table | name }}
