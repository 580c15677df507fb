"""Reading other people's PyTorch files, without running any code that they hold."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor

from components.errors import UsageError

# Scores beside the weights are NumPy scalars, under NumPy 1's module name or NumPy 2's.
NUMPY_SCALARS = ("numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar")
STORAGES = {
    "torch.FloatStorage": torch.float32,
    "torch.HalfStorage": torch.float16,
    "torch.DoubleStorage": torch.float64,
    "torch.LongStorage": torch.int64,
}


def read_pickled_weights(path: Path) -> dict[str, Tensor]:
    """The file's tensors by name, or those under its key `model`."""
    with path.open("rb") as file:
        try:
            content = _current(path) if zipfile.is_zipfile(path) else _before_1_6(file, path)
            return dict(content.get("model", content))
        # A damaged pickle can raise anything.
        except Exception as error:
            raise UsageError(
                f"{path} is not a PyTorch checkpoint of weights and plain values."
            ) from error


def _current(path: Path) -> Any:
    allowed: list[Any] = [(np.float64(0).__reduce__()[0], name) for name in NUMPY_SCALARS]
    allowed += [np.dtype, np.dtypes.Float64DType, np.dtypes.Float32DType, np.dtypes.Int64DType]
    with torch.serialization.safe_globals(allowed):
        return torch.load(path, "cpu", weights_only=True)


def _before_1_6(file: BinaryIO, path: Path) -> Any:
    """The format of FFA-Net's published weights, which PyTorch reads only by trusting the file.

    It is five pickles, and then the length and the values of each storage that the last one lists.
    """
    storages: dict[str, Tensor] = {}
    size = path.stat().st_size
    *_, content, keys = (_Unpickler(file, storages, size).load() for _ in range(5))
    for key in keys:
        values = storages.pop(key).numpy()
        values[:] = np.frombuffer(file.read(8 + values.nbytes), values.dtype, len(values), 8)
    if storages:
        raise pickle.UnpicklingError("a tensor has no values")
    return content


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, storages: dict[str, Tensor], room: int) -> None:
        super().__init__(file, encoding="latin1")
        self._storages, self._room = storages, room

    def find_class(self, module: str, name: str) -> Any:
        class Skipped:
            def __init__(self, *_: object) -> None: ...
            def __setstate__(self, _: object) -> None: ...

        known = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
            "torch._utils._rebuild_tensor_v2": lambda storage, start, shape, strides, *_: (
                storage.as_strided(shape, strides, start)
            ),
            **dict.fromkeys([*NUMPY_SCALARS, "numpy.dtype", "_codecs.encode"], Skipped),
            **STORAGES,
        }
        return known[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Tensor:
        _, dtype, key, _, length, *_ = pid
        if key not in self._storages:
            self._room -= length * dtype.itemsize
            if self._room < 0:
                raise pickle.UnpicklingError("the tensors are larger than the file")
            self._storages[key] = torch.zeros(length, dtype=dtype)
        return self._storages[key]
