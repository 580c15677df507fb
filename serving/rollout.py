"""Putting a version in the champion's place without failing a request."""

from components.errors import UnhazeError
from components.inference.model import Model
from components.progress import say
from components.tracking.registry import Registry, Version
from components.workspace import Workspace
from serving.endpoint import Endpoint, lasting_url, open_endpoint
from serving.settings import serving_settings


def promote(
    workspace: Workspace, registry: Registry, version: Version, *, back: bool = False
) -> None:
    """Deploy `version`, prove it with a real request, and only then move the alias."""
    with workspace.lock("rollout"):
        champion = registry.champion(version.name)
        model = registry.load(version)
        say(f"Proving {version} on {lasting_url() or 'a temporary replica'}")
        with open_endpoint(serving_settings(workspace)) as endpoint:
            roll_out(endpoint, model, registry.load(champion) if champion else None)
        if champion is None or champion.number != version.number:
            # Going back must not make the next rollback undo this one.
            registry.crown(version, None if back else champion)


def roll_out(endpoint: Endpoint, model: Model, champion: Model | None) -> None:
    """Prove `model` beside the champion, and then, on a lasting endpoint, give it the traffic."""
    from serving.deployments import CANDIDATE

    try:
        endpoint.serve({model.name + CANDIDATE: model})
    finally:
        endpoint.deployer.remove(model.name + CANDIDATE)
    if lasting_url():
        try:
            endpoint.serve({model.name: model}, front=True)
        except UnhazeError:
            if champion:
                endpoint.serve({model.name: champion})
            else:
                endpoint.deployer.remove(model.name)
            raise
