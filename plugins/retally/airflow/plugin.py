"""The Airflow plugin. Every Airflow process loads it, so it imports little."""

from airflow.plugins_manager import AirflowPlugin

from retally.pipeline.buckets import timemachine


class RetallyPlugin(AirflowPlugin):
    name = "retally"
    macros = [timemachine]  # noqa: RUF012 (Airflow declares the attribute)
    external_views = [  # noqa: RUF012
        # The address is relative, so that it follows `[api] base_url`.
        {
            "name": "Retally",
            "href": "retally/{DAG_ID}/",
            "destination": "dag",
            "url_route": "retally",
        }
    ]

    @property
    def fastapi_apps(self) -> list[dict[str, object]]:  # type: ignore[override]
        """Only the API server asks for these."""
        from retally.airflow.web.app import app

        return [{"name": "Retally", "app": app, "url_prefix": "/retally"}]
