from retally.airflow import pipeline_dag

dag = pipeline_dag("truck_mileage.yaml")
