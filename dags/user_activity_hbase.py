from retally.airflow import pipeline_dag

dag = pipeline_dag("user_activity_hbase.yaml")
