"""Between bundles and PyTorch networks."""

import hashlib
import io
import warnings
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from components.bundles import DESCRIPTION, GRAPH, WEIGHTS, Bundle, Description
from components.errors import UnhazeError
from components.inference.runtimes import onnx_runtime, torch_runtime
from components.models.configs import FFAConfig, NetworkConfig, SwiftConfig
from components.models.factory import create_network
from components.models.network import Network
from components.pixels import Floats

Size = tuple[int, int]
Inputs = dict[str, Floats]
CHANNELS = {"image": 3, "infrared": 2}
TRACE_SIZE, CHECK_SIZE = (48, 64), (75, 58)


def pack(
    name: str, config: NetworkConfig, weights: dict[str, torch.Tensor], **facts: Any
) -> Bundle:
    """`facts` are further fields of the description."""
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise UnhazeError("The weights are not finite, so they can't be made a model.")
    network = create_network(config).eval()
    network.load_state_dict(weights)
    files = {
        WEIGHTS: safetensors.torch.save(network.state_dict()),
        GRAPH: _export(
            network.graph(),
            _graph_inputs(config, TRACE_SIZE),
            free=not isinstance(config, SwiftConfig),
        ),
    }
    description = Description(
        name=name,
        network=config,
        inputs=list(config.inputs),
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        sha256={file: hashlib.sha256(content).hexdigest() for file, content in files.items()},
        **facts,
    )
    bundle = Bundle(files | {DESCRIPTION: description.model_dump_json(indent=1).encode()})
    check_parity(bundle)
    return bundle


def unpack(bundle: Bundle) -> Network:
    network = create_network(bundle.description.network)
    network.load_state_dict(safetensors.torch.load(bundle.files[WEIGHTS]))
    return network.eval()


def check_parity(bundle: Bundle) -> float:
    """How far the graph is from PyTorch, at a size that it was not exported with."""
    inputs = _graph_inputs(bundle.description.network, CHECK_SIZE)
    return _difference(bundle.files[GRAPH], unpack(bundle).graph(), inputs)


def whole_graph(bundle: Bundle) -> tuple[bytes, float]:
    """ONNX from picture to picture, for other runtimes, and how far it is from PyTorch."""
    config, network = bundle.description.network, unpack(bundle)
    graph = _export(network, _pictures(config, TRACE_SIZE), free=True)
    return graph, _difference(graph, network, _pictures(config, CHECK_SIZE))


def _pictures(config: NetworkConfig, size: Size) -> Inputs:
    rng = np.random.default_rng(0)
    return {name: rng.random((*size, CHANNELS[name]), np.float32) for name in config.inputs}


def _graph_inputs(config: NetworkConfig, size: Size) -> Inputs:
    match config:
        case FFAConfig():
            means = np.full(config.means_shape, np.nan, np.float32)
            return _pictures(config, size) | {"shared_means": means}
        case SwiftConfig():
            return _pictures(config, (config.thumbnail, config.thumbnail))
    return _pictures(config, size)


def _difference(graph: bytes, module: nn.Module, inputs: Inputs) -> float:
    expected = torch_runtime(module)(*inputs.values())[0]
    difference = float(np.abs(onnx_runtime(graph)(*inputs.values())[0] - expected).max())
    if not difference <= max(1, float(np.abs(expected).max())) / 255:
        raise UnhazeError(f"The ONNX graph differs from PyTorch by {difference:.2g}.")
    return difference


def _export(module: nn.Module, inputs: Inputs, *, free: bool) -> bytes:
    """A `free` graph takes pictures of any size."""
    examples = tuple(
        torch.from_numpy(array).permute(2, 0, 1)[None].contiguous() for array in inputs.values()
    )
    sized = [*(name for name in inputs if name in CHANNELS), "output"]
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter needs a fraction of the time of the newer one, and no onnxscript.
        torch.onnx.export(
            module,
            examples,
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=18,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes={name: [2, 3] if free else [] for name in sized},
        )
    return file.getvalue()
