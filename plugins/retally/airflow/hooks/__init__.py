"""Hooks for the services that have no Airflow provider of their own."""
