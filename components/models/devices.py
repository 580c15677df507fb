"""Putting a network on a device, with the fastest layout and arithmetic that it has."""

import torch

from components.errors import UnhazeError
from components.tuning import keep_freed_memory

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def place[Module: torch.nn.Module](module: Module, device: torch.device) -> Module:
    """Convolutions are fastest on every device with the channels last."""
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return module


def require_cuda() -> torch.device:
    if not torch.cuda.is_available():
        raise UnhazeError(
            f"A GPU was asked for, but PyTorch {torch.__version__} finds none. Install a CUDA "
            "build of PyTorch and its driver, or use the CPU."
        )
    return torch.device("cuda", torch.cuda.current_device())


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision != "auto":
        return DTYPES[precision]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # On a CPU that has to emulate it, bfloat16 is far slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def tune_for_training() -> None:
    """Process-wide settings for steps that all have one shape."""
    torch.backends.cudnn.benchmark = True
    keep_freed_memory(2**30)
