"""Prefect flows and their schedules. They only put the steps in order."""

# Switches telemetry off before Prefect is imported.
import components  # noqa: F401
