from retally.airflow import pipeline_dag

dag = pipeline_dag("drive_stats_hbase.yaml")
