{# Waits for other publishers, but not readers, and gives 1. PostgreSQL's lock ends with the
   transaction. MySQL's ends with the session, so that it outlasts DDL. #}
{% import "databases/server.sql" as server with context %}
{% if server.is_postgres %}
SELECT 1 FROM pg_advisory_xact_lock(
  hashtext('retally'), hashtext({{ "" if "." in table else "current_schema() || '.' || " }}{{ table | literal }})
)
{% else %}
SELECT get_lock({{ server.lock_name() }}, @@lock_wait_timeout)
{% endif %}
