"""Which code made a result."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from components.versions.git import Repository

PACKAGE = Path(__file__).parent


@cache
def code_version() -> str:
    """The release and a digest of the source, which is the same in a checkout and a wheel."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('unhaze')}+{digest.hexdigest()[:12]}"


def environment() -> dict[str, str]:
    """The libraries that can move a score. The JPEG decoder alone has moved one by 2.6 dB."""
    from PIL import features

    libraries = ("torch", "numpy", "pillow", "opencv-python-headless", "onnxruntime", "ray")
    facts = {f"version.{name}": version(name) for name in libraries}
    facts["version.jpeg"] = str(features.version("libjpeg_turbo") or features.version("jpg"))
    if (PACKAGE.parent / ".git").exists() and (commit := Repository(PACKAGE).resolve("HEAD")):
        facts["mlflow.source.git.commit"] = commit
    return facts
