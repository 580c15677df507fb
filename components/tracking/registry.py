"""Models in MLflow's registry, with their `challenger` and `champion` aliases."""

import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from components.bundles import Bundle
from components.errors import UnhazeError, UsageError
from components.files import fingerprint
from components.inference.model import Model
from components.names import checked_name
from components.tracking.runs import TrackedRun
from components.tracking.store import Store, all_pages, open_store, patiently
from components.workspace import Workspace

CHAMPION, CHALLENGER = "champion", "challenger"
BUNDLE_TAG, DECISION_TAG, REASON_TAG, REPLACED_TAG = "bundle", "decision", "reason", "replaced"
ABSENT = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class Version:
    name: str
    number: str
    run_id: str
    source: str
    tags: dict[str, str]

    @classmethod
    def of(cls, entry: ModelVersion) -> "Version":
        # The number is text over HTTP and an integer on SQLite.
        return cls(
            entry.name, str(entry.version), entry.run_id or "", entry.source or "", entry.tags
        )

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def is_decided(self) -> bool:
        return DECISION_TAG in self.tags


class Registry:
    def __init__(self, workspace: Workspace | None, store: Store | None = None) -> None:
        self.store = store or open_store(workspace)
        self._workspace, self._client = workspace, self.store.client

    def register(self, run: TrackedRun, name: str, bundle: Bundle) -> Version:
        """Log the bundle as the run's model, and make it the challenger. Safe to repeat."""
        with tempfile.TemporaryDirectory() as scratch:
            run.log_folder(_save_pyfunc(bundle, Path(scratch)), "model")
        version = patiently(lambda: self._version_of(run, name, bundle))
        if folder := self.bundle_folder(version):
            bundle.write(folder)
        patiently(lambda: self._client.set_registered_model_alias(name, CHALLENGER, version.number))
        return version

    def adopt(self, name: str, bundle: Bundle, origin: Path) -> Version:
        """Register a model that was trained elsewhere, under a run of its own."""
        run = TrackedRun.create(self.store, name, {}, {"model": name, "imported": origin.name})
        version = self.register(run, name, bundle)
        run.set_status("FINISHED")
        return version

    def _version_of(self, run: TrackedRun, name: str, bundle: Bundle) -> Version:
        if self._registered(name) is None:
            self._client.create_registered_model(name)
        if existing := self.from_run(name, run.id):
            return existing
        source = f"{run.read().info.artifact_uri}/model"
        tags = {BUNDLE_TAG: bundle.weights_sha256}
        return Version.of(self._client.create_model_version(name, source, run.id, tags))

    def names(self) -> list[str]:
        return [model.name for model in all_pages(self._client.search_registered_models)]

    def versions(self, name: str) -> list[Version]:
        """Newest first, and only Unhaze's own: the server may be shared."""
        query = f"name = '{checked_name(name, 'model')}'"
        found = map(Version.of, all_pages(self._client.search_model_versions, filter_string=query))
        return sorted((v for v in found if BUNDLE_TAG in v.tags), key=lambda v: -int(v.number))

    def from_run(self, name: str, run_id: str) -> Version | None:
        return next((version for version in self.versions(name) if version.run_id == run_id), None)

    def aliases(self, name: str) -> dict[str, str]:
        model = self._registered(name)
        return {alias: str(number) for alias, number in model.aliases.items()} if model else {}

    def champion(self, name: str) -> Version | None:
        number = self.aliases(name).get(CHAMPION)
        return self._numbered(name, number) if number else None

    def champions(self) -> list[Version]:
        found = (self.champion(name) for name in self.names())
        return [version for version in found if version and BUNDLE_TAG in version.tags]

    def find(self, name: str, selector: str) -> Version:
        """`selector` is a version's number or an alias."""
        versions = self.versions(name)
        if not versions:
            known = f" There are: {', '.join(names)}." if (names := self.names()) else ""
            raise UsageError(f"No model is registered as '{name}'.{known}")
        number = self.aliases(name).get(selector, selector)
        if version := next((version for version in versions if version.number == number), None):
            return version
        what = f"version {selector}" if selector.isdigit() else selector
        raise UsageError(f"'{name}' has no {what}. Its latest version is {versions[0]}.")

    def load(self, version: Version) -> Model:
        folder = self.bundle_folder(version)
        if folder and folder.is_dir():
            # A damaged copy is fetched again.
            with suppress(UnhazeError):
                return Model(version.name, version.number, Bundle.read(folder), version.run_id)
        from mlflow.artifacts import download_artifacts

        with tempfile.TemporaryDirectory() as scratch:
            try:
                uri = f"{version.source}/artifacts/bundle"
                path = download_artifacts(uri, dst_path=scratch, tracking_uri=self.store.uri)
            except (MlflowException, OSError) as error:
                raise UnhazeError(f"The files of {version} can't be had: {error}") from error
            bundle = Bundle.read(Path(path))
        if folder:
            bundle.write(folder)
        return Model(version.name, version.number, bundle, version.run_id)

    def bundle_folder(self, version: Version) -> Path | None:
        """The workspace's own copy, which serves when the artifact store can't be reached."""
        name = f"{version.name}-{version.number}-{fingerprint(version.tags[BUNDLE_TAG])[:8]}"
        return self._workspace.state("bundles") / name if self._workspace else None

    def record(self, version: Version, decision: str, reason: str) -> None:
        """Set the version's latest decision, and add it to its history."""
        moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace(":", "-")[:-6]
        entry = {f"history.{moment}": f"{decision}: {reason}", REASON_TAG: reason}
        # The decision goes last: it marks the version as dealt with.
        for key, value in (entry | {DECISION_TAG: decision}).items():
            self._client.set_model_version_tag(version.name, version.number, key, value)

    def crown(self, version: Version, replaced: Version | None) -> None:
        """Move the alias. `replaced` is where a rollback of this version will go."""
        name, number = version.name, version.number
        if replaced:
            self._client.set_model_version_tag(name, number, REPLACED_TAG, replaced.number)
        self._client.set_registered_model_alias(name, CHAMPION, number)

    def _numbered(self, name: str, number: str) -> Version:
        return Version.of(self._client.get_model_version(name, number))

    def _registered(self, name: str) -> Any:
        try:
            return self._client.get_registered_model(name)
        except MlflowException as error:
            if error.error_code in ABSENT:
                return None
            raise


def _save_pyfunc(bundle: Bundle, scratch: Path) -> Path:
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import save_model
    from mlflow.types import ParamSchema, ParamSpec, Schema, TensorSpec

    pixels, shape = np.dtype(np.uint8), (-1, -1, -1, 3)
    inputs = pictures = Schema([TensorSpec(pixels, shape)])
    if "infrared" in bundle.description.inputs:
        inputs = Schema(
            [TensorSpec(pixels, shape, "image"), TensorSpec(pixels, shape[:3], "infrared")]
        )
    bundle.write(scratch / "bundle")
    # Unhaze itself is not listed: it is not on PyPI, where its name could be anybody's package.
    libraries = ("mlflow", "numpy", "onnxruntime", "opencv-python-headless", "pillow", "pydantic")
    # MLflow advises an input example, which can't say "a picture of any size".
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        save_model(
            str(scratch / "model"),
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"bundle": str(scratch / "bundle")},
            signature=ModelSignature(
                inputs, pictures, ParamSchema([ParamSpec("strength", "double", 1.0)])
            ),
            pip_requirements=[f"{name}=={installed(name)}" for name in libraries],
        )
    return scratch / "model"
