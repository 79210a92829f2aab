"""What Airflow's provider manager is told about this package."""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": "airflow-provider-retally",
        "name": "Retally",
        "description": "Rollups and change-log replay that stay right however late data arrives.",
        "operators": [
            {"integration-name": "Retally", "python-modules": ["retally.airflow.operators"]}
        ],
    }
