# Airflow with Retally and all its extras, for docker-compose.yaml.
FROM apache/airflow:3.4.1-python3.14
COPY --chown=airflow:root pyproject.toml README.md LICENSE /tmp/retally/
COPY --chown=airflow:root plugins /tmp/retally/plugins
COPY --chown=airflow:root include /tmp/retally/include
COPY --chown=airflow:root dags /tmp/retally/dags
RUN pip install --no-cache-dir "apache-airflow==${AIRFLOW_VERSION}" "/tmp/retally[all]" \
    && mkdir -p /opt/airflow/dags/staging
