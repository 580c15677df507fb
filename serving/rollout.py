"""Putting a version in the champion's place without failing a request."""

from components.errors import UnhazeError
from components.inference.model import Model
from serving.endpoint import Endpoint, lasting_url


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
            endpoint.serve({model.name: champion}) if champion else endpoint.deployer.remove(model.name)
            raise
