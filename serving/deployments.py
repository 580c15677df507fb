"""The adapter to Ray Serve: one autoscaling application for each model, and one for the rest."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

import ray
from ray import serve
from ray.serve.context import _get_global_client
from ray.serve.schema import ApplicationStatus
from starlette.types import ASGIApp

from components.errors import UnhazeError
from components.inference.model import Model
from components.stack.ray_cluster import can_reserve
from components.tuning import tune_for_pictures
from serving.app import create_app
from serving.client import require_token
from serving.metrics import serve_metrics
from serving.settings import ServingSettings
from serving.worker import Worker

FRONT, MODEL_PREFIX = "unhaze", "unhaze-model-"
# No model's name has a dot, so a candidate never takes a champion's route.
CANDIDATE = ".candidate"
# One picture being worked on, and the next ones arriving meanwhile.
REQUESTS_PER_REPLICA = 3
QUIET = {"log_level": "WARNING", "enable_access_log": False}


class ServeDirectory:
    async def readiness(self) -> dict[str, bool]:
        return await asyncio.to_thread(deployed_models)

    async def describe(self, name: str) -> dict[str, Any] | None:
        if name not in await self.readiness():
            return None
        handle = await asyncio.to_thread(serve.get_app_handle, MODEL_PREFIX + name)
        facts: dict[str, Any] = await handle.describe.remote()
        return facts

    async def metrics(self) -> str:
        return await asyncio.to_thread(serve_metrics)


def deployed_models() -> dict[str, bool]:
    """Each model's name, and whether it answers. A replica runs only once it has warmed up."""
    return {
        name.removeprefix(MODEL_PREFIX): app.status == ApplicationStatus.RUNNING
        or any("RUNNING" in deployment.replica_states for deployment in app.deployments.values())
        for name, app in serve.status().applications.items()
        if name.startswith(MODEL_PREFIX) and not name.endswith(CANDIDATE)
    }


@serve.ingress()
class Replica:
    def __init__(self, token: str | None, model: Model | None, settings: ServingSettings) -> None:
        tune_for_pictures()
        self._worker = Worker(model, settings) if model else None
        self._app = create_app(ServeDirectory(), token, self._worker)

    def __serve_build_asgi_app__(self) -> ASGIApp:
        return self._app

    async def describe(self) -> dict[str, Any]:
        assert self._worker
        return self._worker.describe()


@dataclass(frozen=True)
class Deployer:
    """Deploys on the Ray that this process is connected to."""

    settings: ServingSettings
    token: str | None

    def start(self, host: str, port: int) -> None:
        """If Serve already runs on the cluster, it keeps its own address."""
        logging.getLogger("ray.serve").setLevel(logging.CRITICAL)
        timeout = self.settings.timeout_seconds
        options = {"host": host, "port": port, "request_timeout_s": timeout}
        serve.start(http_options=options, logging_config=QUIET)
        # Deploying with no token would open up an endpoint that is public already.
        client = _get_global_client()
        assert client
        require_token(client.http_config.host or "")

    def deploy(self, models: dict[str, Model], *, front: bool = False) -> None:
        """Return once each answers under its name. An old version serves until then."""
        targets = [
            serve.RunTarget(
                self.model_app(model),
                MODEL_PREFIX + name,
                f"/v1/models/{name}/dehaze",
            )
            for name, model in models.items()
        ]
        if front:
            targets.append(serve.RunTarget(self.front_app(), FRONT))
        share = self.settings.gpus_per_replica
        wanted = [{"GPU": share} for model in models.values() if share and model.bundle]
        if wanted and not can_reserve(wanted, self.settings.timeout_seconds):
            raise UnhazeError(
                f"No GPU has room for {', '.join(models)} beside what runs already. Lower "
                "gpus_per_replica or max_replicas."
            )
        try:
            serve.run_many(targets)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise UnhazeError(f"{', '.join(models)} did not start: {cause}") from error

    def remove(self, name: str) -> None:
        serve.delete(MODEL_PREFIX + name)

    def front_app(self) -> Any:
        deployment = _deployment(max_ongoing_requests=64, ray_actor_options={"num_cpus": 0})
        return deployment.bind(self.token, None, self.settings)

    def model_app(self, model: Model) -> Any:
        settings = self.settings
        if model.bundle is None:
            # The dark channel prior would hold a GPU and never use it.
            settings = settings.model_copy(update={"gpus_per_replica": 0})
        return self._model_deployment(settings).bind(self.token, model, settings)

    def _model_deployment(self, settings: ServingSettings) -> Any:
        resources = ray.cluster_resources()
        room = resources.get("CPU", 1)
        if settings.gpus_per_replica:
            room = resources.get("GPU", 0) // settings.gpus_per_replica
            if not room and not settings.max_replicas:
                raise UnhazeError("gpus_per_replica is set, but Ray has no GPU.")
        return _deployment(
            # A replica that reserved a CPU would keep training's workers waiting for ever.
            ray_actor_options={"num_cpus": 0, "num_gpus": settings.gpus_per_replica},
            max_ongoing_requests=REQUESTS_PER_REPLICA,
            max_queued_requests=settings.max_queued,
            backpressure_config={"status_code": 429, "retry_after_s": 1},
            autoscaling_config={
                "min_replicas": settings.min_replicas,
                # With none at first, a model that can't load would deploy "successfully".
                "initial_replicas": max(1, settings.min_replicas),
                "max_replicas": settings.max_replicas or max(1, int(room), settings.min_replicas),
                "target_ongoing_requests": 1.5,
                # The least that Ray accepts.
                "look_back_period_s": 11,
                "upscale_delay_s": settings.upscale_seconds,
                "downscale_delay_s": settings.downscale_seconds,
            },
        )


def _deployment(**options: Any) -> Any:
    return serve.deployment(
        Replica,
        max_surge_percent=100,
        max_constructor_retry_count=2,
        graceful_shutdown_wait_loop_s=0.5,
        health_check_period_s=2,
        logging_config=QUIET,
        **options,
    )
