"""Between bundles and PyTorch networks."""

import hashlib
import io
import warnings
from typing import Any

import numpy as np
import safetensors.torch
import torch

from components.bundles import DESCRIPTION, GRAPH, WEIGHTS, Bundle, Description
from components.errors import UnhazeError
from components.inference.runtimes import onnx_runtime, torch_runtime
from components.models.configs import NetworkConfig
from components.models.factory import create_network
from components.models.network import Network

CHANNELS = {"image": 3, "infrared": 2}
TRACE_SIZE, CHECK_SIZE = (32, 48), (45, 38)


def pack(
    name: str, config: NetworkConfig, weights: dict[str, torch.Tensor], **facts: Any
) -> Bundle:
    """`facts` are further fields of the description."""
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise UnhazeError("The weights are not finite, so they can't be made a model.")
    network = create_network(config).eval()
    network.load_state_dict(weights)
    files = {WEIGHTS: safetensors.torch.save(network.state_dict()), GRAPH: _export(network, config)}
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
    inputs = _random_inputs(bundle.description.network, CHECK_SIZE)
    expected = torch_runtime(unpack(bundle))(*inputs)
    difference = float(np.abs(onnx_runtime(bundle.files[GRAPH])(*inputs) - expected).max())
    if not difference <= max(1, float(np.abs(expected).max())) / 255:
        raise UnhazeError(f"The ONNX graph differs from PyTorch by {difference:.2g}.")
    return difference


def _random_inputs(config: NetworkConfig, size: tuple[int, int]) -> list[np.ndarray[Any, Any]]:
    rng = np.random.default_rng(0)
    size = size if config.free_size else config.working_size or size
    return [rng.random((*size, CHANNELS[name]), dtype=np.float32) for name in config.inputs]


def _export(network: Network, config: NetworkConfig) -> bytes:
    examples = tuple(
        torch.from_numpy(array).permute(2, 0, 1)[None].contiguous()
        for array in _random_inputs(config, TRACE_SIZE)
    )
    free_axes = [2, 3] if config.free_size else []
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter needs a fraction of the time of the newer one, and no onnxscript.
        torch.onnx.export(
            network.graph(),
            examples,
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=18,
            input_names=list(config.inputs),
            output_names=["output"],
            dynamic_axes=dict.fromkeys([*config.inputs, "output"], free_axes),
        )
    return file.getvalue()
