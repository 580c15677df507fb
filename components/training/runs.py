"""A whole training run: tracked from its first step, and registered at its last."""

import json
import os
from contextlib import suppress

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from components.bundles.packing import pack, unpack
from components.code_version import code_version, environment
from components.data.dataset import DataSet, some_scenes
from components.data.loading import load_dataset
from components.errors import UnhazeError, UsageError
from components.evaluation.pictures import before_and_after
from components.hub import find_weights
from components.images import encode
from components.inference.model import Model
from components.losses.extractor import create_extractor, read_extractor_weights
from components.metrics.objectives import SCORE_NAMES
from components.progress import say
from components.recipes import flattened
from components.stack.ray_cluster import is_local, ray_session
from components.tracking.curves import CurveLogger
from components.tracking.registry import Registry, Version
from components.tracking.runs import TrackedRun
from components.tracking.store import patiently
from components.training.checkpoints import Checkpoints
from components.training.placement import cpus_per_worker
from components.training.plan import Plan
from components.training.ray_train import Job, run_on_ray
from components.training.trainer import Best, Pretrained
from components.versions import remote
from components.versions.history import History
from components.workspace import Workspace

PICTURED_SCENES, PICTURED_CASES = 3, 9
AWS_VARIABLES = {"endpointurl": "AWS_ENDPOINT_URL", "profile": "AWS_PROFILE"}


def train_run(workspace: Workspace, registry: Registry, plan: Plan, earlier: Run | None) -> Version:
    """Train `plan`, going on from the unfinished run `earlier` if there is one."""
    data = _usable_data(plan)
    pretrained = _pretrained(plan)
    with ray_session() as session:
        session.connect()
        cpus = cpus_per_worker(plan.recipe.resources, private=is_local())
        shared = None if remote.is_own_folder(workspace) else remote.settings_of(workspace)
        storage = _storage(plan, shared, private=is_local())
        if earlier:
            run = TrackedRun(registry.store, earlier.info.run_id)
        else:
            run = _start(workspace, registry, plan)
        storage += f"/{run.id}"
        if earlier and not plan.recipe.resources.storage:
            storage = earlier.data.tags.get("storage", storage)
        run.set_tags({"storage": storage})
        location = storage if "://" in storage else str(workspace.root / storage)
        try:
            run.set_status("RUNNING")
            if shared:
                say("Pushing the data version to the remote")
                remote.push(workspace, every_version=False)
            with CurveLogger(run) as curves:
                run_on_ray(
                    Job(plan.recipe, plan.snapshot, pretrained, location, shared), cpus, curves.add
                )
            version = _finish(registry, run, plan, data, Checkpoints(location))
        except BaseException as error:
            with suppress(MlflowException):
                run.set_status("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
    return version


def _usable_data(plan: Plan) -> DataSet:
    data = load_dataset(plan.snapshot)
    for split, content in {"training": data.train, "validation": data.val}.items():
        if not content:
            raise UsageError(
                f"'{plan.snapshot.name}' has no {split} scenes. Training takes at least two "
                "different scenes outside the test split, and a split.val above 0."
            )
    previous = plan.previous.describe()["inputs"] if plan.previous else []
    if "infrared" in plan.recipe.network.inputs:
        if not all(example.thermal for example in data.train):
            raise UsageError(
                f"This network needs thermal frames, and '{plan.snapshot.name}' has none."
            )
    elif "infrared" in previous:
        raise UsageError("losses.contrast.previous_model needs thermal, and this network has none.")
    return data


def _pretrained(plan: Plan) -> Pretrained:
    contrast, extractor = plan.recipe.losses.contrast, None
    if contrast.weight:
        extractor = read_extractor_weights(find_weights(contrast.extractor))
        create_extractor(extractor)
    bundle = plan.initial and plan.initial.bundle
    return Pretrained(unpack(bundle).state_dict() if bundle else None, extractor, plan.previous)


def _storage(plan: Plan, shared: dict[str, str] | None, *, private: bool) -> str:
    """A URL, or a path from the workspace. On a cluster every node must reach it."""
    if storage := plan.recipe.resources.storage:
        return remote.ensure_remote(storage)
    if private or not shared:
        return ".unhaze/checkpoints"
    for key, variable in AWS_VARIABLES.items():
        # Checkpoints would go to a bucket of that name on another server, or in another account.
        if shared.get(key, os.environ.get(variable)) != os.environ.get(variable):
            raise UsageError(f"The remote sets {key}; set {variable} to the same on every node.")
    return f"{shared['url']}/unhaze/checkpoints"


def _start(workspace: Workspace, registry: Registry, plan: Plan) -> TrackedRun:
    recipe = plan.recipe.model_dump(mode="json")
    tags = plan.input_tags | plan.data_tags | environment()
    run = TrackedRun.create(registry.store, plan.name, flattened(recipe), tags)
    run.log_data(plan.snapshot)
    # JSON is YAML, so this file is itself a recipe.
    run.log_file("recipe.yaml", json.dumps(recipe, indent=2).encode())
    if plan.snapshot.version:
        History(workspace).note_run(run.id, plan.snapshot.version)
    return run


def _finish(
    registry: Registry, run: TrackedRun, plan: Plan, data: DataSet, checkpoints: Checkpoints
) -> Version:
    state, snapshot = checkpoints.latest(), plan.snapshot
    if state is None or state["step"] < plan.recipe.train.steps:
        raise UnhazeError(
            "The last checkpoint is not where this machine looks for it. On several nodes, set "
            "resources.storage to an S3 URL or to a folder that they all share."
        )
    best = Best(**state["best"])
    score_name = f"val_{SCORE_NAMES[plan.recipe.losses.objective]}"
    seen = {data.pictures[example.scene] for example in data.train}
    bundle = pack(
        plan.name,
        plan.recipe.network,
        best.weights,
        calibration=data.calibration,
        objective=plan.recipe.losses.objective,
        metrics={score_name: best.score},
        data={"name": snapshot.name, "version": snapshot.version, "digest": snapshot.digest},
        recipe=plan.recipe.model_dump(mode="json"),
        run_id=run.id,
        code_version=code_version(),
        trained_on=sorted(seen | (plan.initial.trained_on if plan.initial else set())),
    )
    cases = some_scenes(data.val, PICTURED_SCENES)[:PICTURED_CASES]
    picture = before_and_after(Model.of(bundle).load(), cases, plan.recipe.validation.max_side)
    run.log_file("before-after.jpg", encode(picture, "JPEG"))
    run.log_metrics([(best.step, {f"best/{score_name}": best.score})])
    run.set_tags({"best.weights": best.role, "weights.sha256": bundle.weights_sha256})
    version = registry.register(run, plan.name, bundle)
    patiently(lambda: run.set_status("FINISHED"))
    checkpoints.remove()
    say(f"Registered {version} as the challenger: {best.score:.2f} dB on validation")
    return version
