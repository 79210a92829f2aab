{# What differs between the servers. Every statement in this folder is given its `table`, and the
   server's `flavour`: mysql, mariadb or postgres. Those in local/ are for the worker's DuckDB. #}
{% from "macros.sql" import qualified %}
{% set is_postgres = flavour == "postgres" %}
{% set this = qualified(table) %}
{% set key = "_key" | name %}

{# utf8mb4_bin would take 'a' and 'a ' for the same. #}
{% set collation = "utf8mb4_nopad_bin" if flavour == "mariadb" else "utf8mb4_0900_bin" %}
{% set options = "" if is_postgres else "ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE " ~ collation %}
{% set key_type = 'varchar(44) COLLATE "C"' if is_postgres else "varchar(44) CHARACTER SET ascii COLLATE ascii_bin" %}

{# MySQL shows only six digits of a FLOAT, and rounds a plain DATETIME. #}
{% set types = {"tinyint": "smallint", "float": "real", "double": "double precision", "string": "text"}
  if is_postgres else {"float": "double", "string": "longtext", "timestamp": "datetime(6)"} %}

{% macro type(declared) %}{{ types.get(declared, declared) }}{% endmacro %}

{% macro typed(columns) %}
{% for column, declared in columns.items() %}{{ column | name }} {{ type(declared) }}, {% endfor %}
{% endmacro %}

{# In an adopted table, others' rows have no key. MariaDB hides only a column with a default. #}
{% macro key_column(mark, nullable=false) -%}
{{ key }} {{ key_type }} {{ "NULL" if nullable else "NOT NULL DEFAULT ''" }}
{{- "" if is_postgres else " INVISIBLE COMMENT " ~ mark | literal }}
{%- endmacro %}

{# PostgreSQL takes a comment only in a statement of its own. #}
{% macro then_comment(mark) %}
{% if is_postgres %}; COMMENT ON COLUMN {{ this }}.{{ key }} IS {{ mark | literal }}{% endif %}
{% endmacro %}

{# Picks this table from a view in MySQL's information_schema. #}
{% macro in_catalog() -%}
{% set schema, _, short = table.rpartition(".") %}
table_schema = {{ schema | literal if schema else "database()" }} AND table_name = {{ short | literal }}
{%- endmacro %}

{# MySQL's name for a lock on this table. #}
{% macro lock_name() -%}
{% set parts = table.split(".") %}
concat('retally ', left(sha2(lower(concat({{ "database(), '.', " if parts | length == 1 }}{{ table | literal }})), 256), 32))
{%- endmacro %}

{# Whether `copy` has exactly the value of `incoming`, NULL too, in a form that a join can use. #}
{% macro same(column, declared) -%}
{% set ours, theirs = "incoming." ~ column | name, "copy." ~ column | name %}
{% set wide = "numeric" if "decimal" in declared or "int" in declared else type(declared) %}
{% if is_postgres %}ARRAY[CAST({{ ours }} AS {{ wide }})] = ARRAY[CAST({{ theirs }} AS {{ wide }})]
{%- elif declared == "string" %}{{ ours }} <=> CONVERT({{ theirs }} USING utf8mb4) COLLATE {{ collation }}
{%- else %}{{ ours }} <=> {{ theirs }}
{%- endif %}
{%- endmacro %}

{# Sets `columns` of `copy` from the rows of the table `incoming` that meet the caller's condition. #}
{% macro update_from(incoming, columns) %}
UPDATE {{ this }} copy{{ "" if is_postgres else ", %s incoming" % incoming | name }}
SET {% for column in columns %}{{ "" if is_postgres else "copy." }}{{ column | name }} = incoming.{{ column | name }}{{ ", " if not loop.last }}{% endfor +%}
{{ "FROM %s incoming" % incoming | name if is_postgres }}
WHERE {{ caller() }}
{% endmacro %}

{# Makes an INSERT overwrite the `columns` of a row with the same `unique` ones, if they differ. #}
{% macro overwriting(unique, columns) %}
{% if is_postgres %}
ON CONFLICT ({{ unique | names }}) DO UPDATE SET ({{ columns | names }}) = ROW({{ columns | names("excluded.") }})
WHERE ROW({{ columns | names(this ~ ".") }}) IS DISTINCT FROM ROW({{ columns | names("excluded.") }})
{% else %}
{{ "AS incoming" if flavour == "mysql" }} ON DUPLICATE KEY UPDATE
{% for column in columns %}
  {{ column | name }} = {{ ("incoming.%s" if flavour == "mysql" else "VALUES(%s)") % column | name }}{{ "," if not loop.last }}
{% endfor %}
{% endif %}
{% endmacro %}
