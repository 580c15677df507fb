"""Serve's metrics from every node, as one page for Prometheus.

Each node has a port of its own for them, which changes with every start and needs Ray's token.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

import httpx
import ray
from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families

PREFIX = "ray_serve_"


class ServeMetrics:
    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for page in _pages():
            for family in text_string_to_metric_families(page):
                if not family.name.startswith(PREFIX):
                    continue
                if (first := families.setdefault(family.name, family)) is not family:
                    first.samples += family.samples
        return families.values()


def serve_metrics() -> str:
    return generate_latest(ServeMetrics()).decode()


def _pages() -> Iterable[str]:
    token = os.environ.get("RAY_AUTH_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with httpx.Client(headers=headers, trust_env=False) as client:
        for node in ray.nodes():  # type: ignore[no-untyped-call]
            url = f"http://{node['NodeManagerAddress']}:{node['MetricsExportPort']}/metrics"
            # A node that is going away must not hide the others' figures.
            with suppress(httpx.TransportError):
                if node["Alive"]:
                    yield client.get(url).raise_for_status().text
