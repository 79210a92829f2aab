from retally.airflow import pipeline_dag

dag = pipeline_dag("tenant_billing_cassandra.yaml")
