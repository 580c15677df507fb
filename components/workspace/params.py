"""`params.yaml`: the data sets, and the settings that their versions depend on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from ruamel.yaml import YAML

from components.errors import UsageError
from components.files import replacing
from components.haze.settings import HazeSettings
from components.names import NAME_PATTERN
from components.settings import Settings, Share, read_mapping, validated
from components.thermal import MatrixRows
from components.workspace import Workspace

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
RegistrationMode = Literal["pair", "rig", "aligned"]


class DataSetParams(Settings):
    source: str
    layout: Literal["clear", "depth", "pairs", "thermal"]
    # A mode, or the rig's calibration as a matrix from infrared to visible pixels.
    registration: RegistrationMode | MatrixRows | None
    haze: dict[str, Any]


class SplitParams(Settings):
    val: Share
    test: Share
    seed: int

    @model_validator(mode="after")
    def _leaves_training_scenes(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together must be less than 1")
        return self


class Params(Settings):
    datasets: dict[Name, DataSetParams]
    fetch: list[Name]
    split: SplitParams
    haze: HazeSettings

    def dataset(self, name: str) -> DataSetParams:
        if name not in self.datasets:
            known = f"It has: {', '.join(self.datasets)}." if self.datasets else "It has none."
            raise UsageError(
                f"This workspace has no data set '{name}'. {known} "
                "Add one with `unhaze data add NAME PATH`."
            )
        return self.datasets[name]

    def haze_of(self, name: str) -> HazeSettings:
        values = self.haze.model_dump() | self.dataset(name).haze
        return validated(HazeSettings, values, f"params.yaml, datasets.{name}.haze")


def read_params(workspace: Workspace) -> Params:
    return validated(Params, read_mapping(workspace.params_file), "params.yaml")


@contextmanager
def editing_params(workspace: Workspace) -> Iterator[Any]:
    """Yield the file's content and save it afterwards, with the user's comments."""
    yaml = YAML()
    yaml.width = 4096
    with workspace.lock("data preparation"):
        read_params(workspace)
        content = yaml.load(workspace.params_file.read_bytes())
        yield content
        content["datasets"].fa.set_block_style()
        with replacing(workspace.params_file) as partial:
            yaml.dump(content, partial)
