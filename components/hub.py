"""Pretrained weights, from a file or from the Hugging Face hub."""

from pathlib import Path

from components.errors import UnhazeError

WEIGHTS = "model.safetensors"
MAX_TIMEOUT_SECONDS = 24 * 3600


def find_weights(reference: str) -> Path:
    """A copy in the hub's cache is used without asking the hub."""
    if Path(reference).is_file():
        return Path(reference).resolve()
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # Some hosts set this variable to decades, which overflows in the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    try:
        cached = try_to_load_from_cache(reference, WEIGHTS)
        return Path(cached if isinstance(cached, str) else hf_hub_download(reference, WEIGHTS))
    except Exception as error:
        raise UnhazeError(
            f"'{reference}' is not a file, and can't be had from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the network."
        ) from error
