"""The REST API and the pipeline page, which Airflow's API server mounts at /retally."""
