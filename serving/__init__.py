"""The HTTP app, its Ray Serve deployment, and rollouts."""

# Switches telemetry off before Ray is imported.
import components  # noqa: F401
