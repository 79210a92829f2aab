# Airflow on PostgreSQL, with Retally installed and ./dags as its DAGs folder.
#
#   docker compose up                                     the UI, on http://127.0.0.1:8080
#   docker compose --profile hive --profile hbase up      with servers; also cassandra and mysql
#
# See docs/getting-started.md.
name: retally

x-healthy: &healthy
  condition: service_healthy

x-check: &check
  interval: 15s
  timeout: 30s
  retries: 5
  start_period: 5m

x-airflow: &airflow
  build:
    context: .
    dockerfile: services/airflow.Dockerfile
  init: true
  network_mode: service:loopback
  environment:
    AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${DATABASE_PASSWORD:-retally}@postgres/airflow
    AIRFLOW_CONN_HIVESERVER2_DEFAULT: hiveserver2://retally@127.0.0.1:10000/default
    AIRFLOW_CONN_HBASE_DEFAULT: hbase://127.0.0.1:9090
    AIRFLOW_CONN_PHOENIX_DEFAULT: phoenix://127.0.0.1:8765
    AIRFLOW_CONN_CASSANDRA_DEFAULT: cassandra://cassandra:9042
    AIRFLOW_CONN_MYSQL_DEFAULT: mysql://retally:${DATABASE_PASSWORD:-retally}@mysql:3306/retally
    RETALLY_HOME: /opt/airflow/retally
  volumes:
    # The migration writes airflow.cfg here, so every part has the same random keys.
    - airflow:/opt/airflow
    - ./dags:/opt/airflow/dags
    - &staging staging:/opt/airflow/dags/staging
  depends_on: &migrated
    migration: {condition: service_completed_successfully}

services:
  # Hive and HBase are those of services/ctl, which listen on 127.0.0.1. Airflow shares it with them.
  loopback:
    image: busybox:1.37.0
    command: sleep infinity
    init: true
    ports: ["127.0.0.1:8080:8080"]

  postgres:
    image: postgres:15.18
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:-retally}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *check
      test: pg_isready --host 127.0.0.1 --username airflow

  migration:
    <<: *airflow
    command: db migrate
    depends_on: {postgres: *healthy}

  api-server:
    <<: *airflow
    command: api-server
    healthcheck:
      <<: *check
      test: curl --fail --silent http://127.0.0.1:8080/api/v2/monitor/health

  scheduler:
    <<: *airflow
    command: scheduler --skip-serve-logs
    healthcheck:
      <<: *check
      test: airflow jobs check --job-type SchedulerJob

  dag-processor:
    <<: *airflow
    command: dag-processor
    healthcheck:
      <<: *check
      test: airflow jobs check --job-type DagProcessorJob

  triggerer:
    <<: *airflow
    command: triggerer --skip-serve-logs
    healthcheck:
      <<: *check
      test: airflow jobs check --job-type TriggererJob

  hive:
    profiles: [hive]
    build: {context: services, args: {NAMES: hive}}
    init: true
    network_mode: service:loopback
    volumes: [hive:/var/lib/services, *staging]
    depends_on: *migrated  # Airflow's image gives the staging volume its owner.
    healthcheck: &served
      <<: *check
      test: "! /services/ctl status $$NAMES | grep 'not running'"

  hbase:
    profiles: [hbase]
    build: {context: services, args: {NAMES: hbase phoenix}}
    init: true
    network_mode: service:loopback
    volumes: [hbase:/var/lib/services]
    healthcheck: *served

  cassandra:
    profiles: [cassandra]
    image: cassandra:5.0.9
    environment: {MAX_HEAP_SIZE: 1G, HEAP_NEWSIZE: 256M}
    ports: ["127.0.0.1:9042:9042"]
    volumes: [cassandra:/var/lib/cassandra]
    healthcheck:
      <<: *check
      test: cqlsh --execute 'SELECT release_version FROM system.local'

  mysql:
    profiles: [mysql]
    image: mariadb:10.11.19
    command: --character-set-server=utf8mb4
    environment:
      MARIADB_DATABASE: retally
      MARIADB_USER: retally
      MARIADB_PASSWORD: ${DATABASE_PASSWORD:-retally}
      MARIADB_RANDOM_ROOT_PASSWORD: "1"
    ports: ["127.0.0.1:3306:3306"]
    volumes: [mysql:/var/lib/mysql]
    healthcheck:
      <<: *check
      test: healthcheck.sh --connect --innodb_initialized

volumes: {airflow: , staging: , postgres: , hive: , hbase: , cassandra: , mysql: }
