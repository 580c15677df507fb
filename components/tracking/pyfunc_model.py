"""The registered model's code. MLflow copies this file and runs it when the model is loaded."""

from pathlib import Path
from typing import Any

import numpy as np
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from components.bundles import Bundle
from components.inference.model import Model


class DehazingModel(PythonModel):
    """Takes uint8 RGB pictures, N x H x W x 3 of any size, and gives the same.

    A fusion model takes them as `image`, with the thermal frames (N x h x w) as `infrared`.
    """

    # MLflow would ask for annotations on `predict`, which can't say "a picture of any size".
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        self._dehazer = Model.of(Bundle.read(Path(context.artifacts["bundle"]))).load()

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        inputs: Any = model_input if isinstance(model_input, dict) else {"image": model_input}
        columns = [inputs[name] for name in ("image", "infrared") if name in inputs]
        dehazer = self._dehazer.at((params or {}).get("strength", 1))
        return np.stack([dehazer(*frames) for frames in zip(*columns, strict=True)])


set_model(DehazingModel())
