"""Pretrained weights, from a file or from the Hugging Face hub."""

from pathlib import Path

from components.errors import UnhazeError

WEIGHTS = "model.safetensors"


def find_weights(reference: str) -> Path:
    """A copy in the hub's cache is used without asking the hub."""
    if Path(reference).is_file():
        return Path(reference).resolve()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(reference, WEIGHTS)
        return Path(cached if isinstance(cached, str) else hf_hub_download(reference, WEIGHTS))
    except Exception as error:
        raise UnhazeError(
            f"'{reference}' is not a file, and can't be had from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the network."
        ) from error
