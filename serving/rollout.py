"""Putting a version in the champion's place without failing a request."""

from contextlib import suppress

from components.errors import UnhazeError
from components.inference.model import Model
from components.progress import say
from components.tracking.registry import Registry, Version
from components.tracking.store import patiently
from components.workspace import Workspace
from serving.client import Client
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
            _prove_beside(endpoint, model)
            if lasting_url():
                try:
                    endpoint.serve({model.name: model}, front=True)
                except UnhazeError:
                    _restore(endpoint, model.name, registry.load(champion) if champion else None)
                    raise
        if champion is None or champion.number != version.number:
            # Going back must not make the next rollback undo this one.
            patiently(lambda: registry.crown(version, None if back else champion))


def serve_champion(workspace: Workspace, registry: Registry, name: str) -> None:
    """Make a lasting endpoint agree with the registry, as it may not after a crash."""
    if not (url := lasting_url()):
        return
    with workspace.lock("rollout"):
        champion, served = registry.champion(name), None
        with suppress(UnhazeError), Client(url) as client:
            served = {model["name"]: model["version"] for model in client.models()}.get(name)
        if served != (champion.number if champion else None):
            say(f"{url} does not serve the champion of {name}; putting that right")
            with open_endpoint(serving_settings(workspace)) as endpoint:
                _restore(endpoint, name, registry.load(champion) if champion else None)


def _prove_beside(endpoint: Endpoint, model: Model) -> None:
    """Under a name of its own, so that no caller reaches a model that has not answered yet."""
    from serving.deployments import CANDIDATE

    try:
        endpoint.serve({model.name + CANDIDATE: model})
    finally:
        endpoint.deployer.remove(model.name + CANDIDATE)


def _restore(endpoint: Endpoint, name: str, champion: Model | None) -> None:
    if champion:
        endpoint.serve({name: champion}, front=True)
    else:
        endpoint.deployer.remove(name)
