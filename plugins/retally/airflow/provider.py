"""What Airflow's provider manager is told about this package."""

from typing import Any


def _field(label: str, type_: str, **schema: object) -> dict[str, Any]:
    return {"label": label, "schema": {"type": [type_, "null"], **schema}}


_HBASE = {
    "connection-type": "hbase",
    "hook-class-name": "retally.airflow.hooks.hbase.HBaseHook",
    "hook-name": "HBase (Thrift2)",
    "ui-field-behaviour": {
        "hidden-fields": ["schema"],
        "relabeling": {"login": "Login (HTTP only)", "password": "Password (HTTP only)"},
        "placeholders": {"port": "9090"},
    },
    "conn-fields": {
        "transport": _field("Transport", "string", enum=["buffered", "framed", "http"]),
        "protocol": _field("Protocol", "string", enum=["binary", "compact"]),
        "use_ssl": _field("Use TLS", "boolean"),
        "ca_cert": _field("Trusted authorities (PEM file)", "string"),
        "kerberos": _field("Use Kerberos", "boolean"),
        "timeout": _field("Timeout (seconds)", "number"),
    },
}

_PHOENIX = {
    "connection-type": "phoenix",
    "hook-class-name": "retally.airflow.hooks.phoenix.PhoenixHook",
    "hook-name": "Phoenix Query Server",
    "ui-field-behaviour": {
        "hidden-fields": ["schema"],
        "relabeling": {},
        "placeholders": {"port": "8765"},
    },
    "conn-fields": {
        "authentication": _field("Sign-in", "string", enum=["NONE", "BASIC", "DIGEST", "SPNEGO"]),
        "use_ssl": _field("Use TLS", "boolean"),
        "ca_cert": _field("Trusted authorities (PEM file)", "string"),
        "socket_timeout": _field("Timeout (seconds)", "number"),
    },
}


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": "airflow-provider-retally",
        "name": "Retally",
        "description": "Rollups and change-log replay that stay right however late data arrives.",
        "operators": [
            {"integration-name": "Retally", "python-modules": ["retally.airflow.operators"]}
        ],
        "connection-types": [_HBASE, _PHOENIX],
    }
