{# An empty MySQL table with the columns and indexes of `like`. #}
{% from "macros.sql" import qualified %}
CREATE TABLE {{ qualified(table) }} LIKE {{ qualified(like) }}
