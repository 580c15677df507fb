"""A model that has been found, and can be loaded on a device."""

from dataclasses import dataclass
from typing import Any, Literal

from components.bundles import GRAPH, Bundle
from components.inference.dehazer import DCP, Dehazer, network_dehazer
from components.inference.runtimes import onnx_runtime, torch_runtime
from components.metrics.objectives import Objective
from components.models.configs import FFAConfig

Device = Literal["cpu", "gpu"]
# A smaller network's thumbnail is done before a second thread could help.
FEW_PARAMETERS = 2e6


@dataclass(frozen=True)
class Model:
    name: str
    # Its number in the registry, or else the start of its weights' checksum.
    version: str
    # The dark channel prior has none.
    bundle: Bundle | None = None
    # Only a registered model has one.
    run_id: str | None = None

    @classmethod
    def of(cls, bundle: Bundle) -> "Model":
        return cls(bundle.description.name, bundle.weights_sha256[:12], bundle)

    def load(self, device: Device = "cpu", threads: int = 0) -> Dehazer:
        if self.bundle is None:
            return DCP
        config, calibration = self.bundle.description.network, self.bundle.description.calibration
        if device == "cpu":
            pool = threads if self.bundle.description.parameters > FEW_PARAMETERS else 1
            tiled = isinstance(config, FFAConfig)
            runtime = onnx_runtime(
                self.bundle.files[GRAPH], threads if tiled else pool, any_size=tiled
            )
        else:
            from components.bundles.packing import unpack
            from components.models.devices import place, require_cuda

            runtime = torch_runtime(place(unpack(self.bundle), require_cuda()).graph())
        return network_dehazer(config, runtime, calibration)

    @property
    def objective(self) -> Objective:
        return self.bundle.description.objective if self.bundle else "clear"

    @property
    def trained_on(self) -> set[str]:
        return set(self.bundle.description.trained_on if self.bundle else ())

    def describe(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"network": {"name": "dcp"}, "inputs": ["image"], "parameters": 0}
        if self.bundle:
            facts = self.bundle.description.model_dump(mode="json", exclude={"trained_on"})
        return facts | {"name": self.name, "version": self.version}


DCP_MODEL = Model("dcp", "1")
