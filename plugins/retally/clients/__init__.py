"""A thin protocol client for each service, free of Airflow."""
