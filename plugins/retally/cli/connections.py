"""Finds connections for the command line."""

from retally.clients.connections import Connection, from_environment, is_in_environment


def find_connection(conn_id: str) -> Connection:
    """Airflow takes a second to import, so it is asked only for what the environment lacks."""
    if is_in_environment(conn_id):
        return from_environment(conn_id)
    from retally.airflow.connections import from_airflow

    return from_airflow(conn_id)
