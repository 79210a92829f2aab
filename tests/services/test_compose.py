"""docker-compose.yaml keeps to loopback, and to the versions and connections that are tested."""

import re
import subprocess
from pathlib import Path

import yaml

TOP = Path(__file__).parents[2]
SERVICES = yaml.safe_load((TOP / "docker-compose.yaml").read_text())["services"]


def test_ports_are_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_every_server_has_a_health_check():
    unchecked = {name for name, service in SERVICES.items() if "healthcheck" not in service}
    assert unchecked == {"loopback", "migration"}


def test_images_are_pinned_to_the_tested_versions():
    recipes = "".join(file.read_text() for file in TOP.glob("services/*Dockerfile"))
    images = [service["image"] for service in SERVICES.values() if "image" in service]
    versions = dict(image.split(":") for image in images + re.findall(r"FROM (\S+)", recipes))
    assert all(re.match(r"\d+\.\d+", version) for version in versions.values())

    airflow = versions["apache/airflow"].partition("-")[0]
    assert f"\napache-airflow=={airflow}\n" in (TOP / "requirements.txt").read_text()
    assert f">{versions['cassandra']}<" in (TOP / "services/cassandra/pom.xml").read_text()


def test_connections_are_those_of_the_services():
    exported = subprocess.check_output([TOP / "services/ctl", "env"], text=True)
    connections = dict(re.findall(r"export (\w+)='(.*)'", exported))
    wired = SERVICES["scheduler"]["environment"]
    for name in ("HIVESERVER2", "HBASE", "PHOENIX"):
        assert wired[f"AIRFLOW_CONN_{name}_DEFAULT"] == connections[f"AIRFLOW_CONN_{name}_DEFAULT"]
