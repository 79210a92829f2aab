from retally.airflow import pipeline_dag

dag = pipeline_dag("cdr_phoenix.yaml")
