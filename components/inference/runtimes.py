"""The two ways to execute a network's graph. Both take and give float32 H x W x C arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from components.pixels import Floats

if TYPE_CHECKING:
    from torch import nn

Runtime = Callable[..., list[Floats]]


def onnx_runtime(graph: bytes, threads: int = 0, *, any_size: bool = True) -> Runtime:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads that spin would take the cores that decoding and encoding need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    run_options = onnxruntime.RunOptions()
    if any_size:
        options.enable_mem_pattern = False
        # Or else one large picture would hold its memory for good.
        run_options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [tensor.name for tensor in session.get_inputs()]

    def run(*images: Floats) -> list[Floats]:
        batches = (np.ascontiguousarray(image.transpose(2, 0, 1)[None]) for image in images)
        outputs = session.run(None, dict(zip(names, batches, strict=True)), run_options)
        return [np.ascontiguousarray(output[0].transpose(1, 2, 0)) for output in outputs]

    return run


def torch_runtime(graph: "nn.Module") -> Runtime:
    """Runs on the device that holds the graph."""
    import torch

    device = next(graph.parameters()).device

    @torch.inference_mode()
    def run(*images: Floats) -> list[Floats]:
        batches = (torch.from_numpy(image).to(device)[None].permute(0, 3, 1, 2) for image in images)
        result = graph(*batches)
        outputs = result if isinstance(result, tuple) else [result]
        return [output[0].permute(1, 2, 0).contiguous().cpu().numpy() for output in outputs]

    return run
