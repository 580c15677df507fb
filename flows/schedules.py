"""Schedules are Prefect deployments of the retraining flow, in the workspace's own work pool."""

from contextlib import suppress
from typing import Any

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import (
    FlowRunFilter,
    FlowRunFilterState,
    FlowRunFilterStateType,
    WorkPoolFilter,
    WorkPoolFilterName,
)
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from components.errors import UsageError
from components.settings import validated
from components.stack.prefect_server import work_pool
from components.versions.git import Repository
from components.workspace import Workspace

UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def set_schedule(
    workspace: Workspace, name: str, parameters: dict[str, Any], cron: str, timezone: str
) -> None:
    """One that has this name already is replaced, and so no longer paused."""
    from flows.retrain import retrain

    schedule = validated(CronSchedule, {"cron": cron, "timezone": timezone}, "The schedule")
    template = ProcessWorker.get_default_base_job_template()
    pool = WorkPoolCreate(name=work_pool(workspace), type="process", base_job_template=template)
    # Unlike the pool's name, the id is the same in a workspace that has moved.
    owner = f"workspace-{Repository(workspace.root).workspace_id or pool.name}"
    with get_client(sync_client=True) as client:
        with suppress(ObjectNotFound):
            if owner not in client.read_deployment_by_name(f"{retrain.name}/{name}").tags:
                raise UsageError(f"Another workspace has a schedule '{name}'; give a --name.")
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(pool)
    RunnerDeployment.from_flow(
        retrain,
        name,
        schedules=[schedule],
        paused=False,
        tags=[owner],
        parameters={"workspace": str(workspace.root), **parameters},
        work_pool_name=pool.name,
        entrypoint_type=EntrypointType.MODULE_PATH,
    ).apply()


def list_schedules(workspace: Workspace) -> list[dict[str, Any]]:
    return [
        {
            "name": deployment.name,
            "recipe": deployment.parameters["recipe"],
            "data": deployment.parameters["data"],
            "cron": getattr(timing.schedule, "cron", None),
            "timezone": getattr(timing.schedule, "timezone", None),
            "paused": deployment.paused or not timing.active,
        }
        for deployment in _deployments(workspace)
        for timing in deployment.schedules
    ]


def pause_schedule(workspace: Workspace, name: str, *, paused: bool) -> None:
    deployment = _named(workspace, name)
    with get_client(sync_client=True) as client:
        (client.pause_deployment if paused else client.resume_deployment)(deployment.id)


def remove_schedule(workspace: Workspace, name: str) -> None:
    with get_client(sync_client=True) as client:
        client.delete_deployment(_named(workspace, name).id)


def reap_orphans(workspace: Workspace) -> None:
    """With no runner alive, a run that Prefect still shows as under way has crashed."""
    state = FlowRunFilterState(type=FlowRunFilterStateType(any_=UNDER_WAY))
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(
            flow_run_filter=FlowRunFilter(state=state), work_pool_filter=_own(workspace)
        ):
            client.set_flow_run_state(run.id, Crashed(message="Its runner died."), force=True)


def _own(workspace: Workspace) -> WorkPoolFilter:
    return WorkPoolFilter(name=WorkPoolFilterName(any_=[work_pool(workspace)]))


def _deployments(workspace: Workspace) -> list[DeploymentResponse]:
    with get_client(sync_client=True) as client:
        return client.read_deployments(work_pool_filter=_own(workspace))


def _named(workspace: Workspace, name: str) -> DeploymentResponse:
    if found := next((one for one in _deployments(workspace) if one.name == name), None):
        return found
    raise UsageError(f"There is no schedule '{name}'; see `unhaze schedule list`.")
