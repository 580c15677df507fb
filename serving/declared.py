"""The applications as a Serve config file names them, for KubeRay's RayService."""

from typing import Any

from components.catalogue import find_model
from components.errors import UsageError
from serving.client import require_token, serving_token
from serving.deployments import Deployer
from serving.settings import serving_settings


def front(arguments: dict[str, Any]) -> Any:
    return _deployer(arguments).front_app()


def model(arguments: dict[str, Any]) -> Any:
    if "@" in arguments["model"]:
        raise UsageError("Name a version, such as swift/7: an alias can move under a rollout.")
    return _deployer(arguments).model_app(find_model(arguments["model"]))


def _deployer(arguments: dict[str, Any]) -> Deployer:
    require_token("0.0.0.0")
    return Deployer(serving_settings(None, arguments.get("settings")), serving_token())
