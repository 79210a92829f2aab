{# Commits, or in MySQL lets go of the lock that DDL has left. #}
{% import "databases/server.sql" as server with context %}
{{ "COMMIT" if server.is_postgres else "DO release_lock(%s)" % server.lock_name() }}
