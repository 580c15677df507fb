"""The DVC remote as a complete copy: the files, and the git history that names their versions."""

import socket
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from components.errors import UnhazeError, UsageError
from components.files import fingerprint
from components.versions import dvc
from components.versions.git import Repository
from components.versions.history import LOCK, RUN_REFS
from components.workspace import Workspace

if TYPE_CHECKING:
    from dvc.fs import FileSystem

HISTORY = "unhaze/history"


def ensure_remote(url: str, *, create: bool = True) -> str:
    """Check a folder or an S3 bucket, create it if need be, and return its absolute URL."""
    parts = urlsplit(url)
    if parts.scheme == "s3":
        _ensure_bucket(parts.netloc, create)
        return url.rstrip("/")
    if "://" in url:
        raise UsageError(f"A remote is a folder or s3://BUCKET/PREFIX, not {url}.")
    folder = Path(url).expanduser().resolve()
    if not create and not folder.is_dir():
        raise UsageError(f"The remote {folder} does not exist.")
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)


def _ensure_bucket(bucket: str, create: bool) -> None:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        client = boto3.client("s3", config=Config(connect_timeout=10, retries={"max_attempts": 2}))
        try:
            client.head_bucket(Bucket=bucket)
        except ClientError as error:
            if error.response["Error"]["Code"] != "404" or not create:
                raise
            region = client.meta.region_name
            # S3 rejects the name of its own default region.
            default = region in (None, "us-east-1", "aws-global")
            place = {} if default else {"CreateBucketConfiguration": {"LocationConstraint": region}}
            client.create_bucket(Bucket=bucket, **place)
    except (BotoCoreError, ClientError) as error:
        raise UnhazeError(
            f"Can't use the bucket '{bucket}': {error}. Check its name, your AWS credentials and "
            "AWS_ENDPOINT_URL."
        ) from error


def open_remote(settings: dict[str, Any]) -> tuple["FileSystem", str]:
    """The remote's file system, with DVC's own credentials and endpoint, and its root there."""
    from dvc.fs import get_cloud_fs

    kind, options, root = get_cloud_fs(None, **settings)
    return kind(**options), root


def settings_of(workspace: Workspace) -> dict[str, Any]:
    if settings := dvc.remote_settings(workspace):
        return settings
    raise UsageError("This workspace has no remote. Give it one with `unhaze init --remote URL`.")


def is_own_folder(workspace: Workspace) -> bool:
    """Whether the remote is absent or inside the workspace, where no other machine can use it."""
    settings = dvc.remote_settings(workspace)
    return not settings or Path(settings["url"]).is_relative_to(workspace.root)


def push(workspace: Workspace, *, every_version: bool) -> None:
    """The files go first, so that a version which the remote names is there in full."""
    files, root = open_remote(settings_of(workspace))
    with workspace.lock("data preparation"):
        dvc.run(workspace, "push", *(["--all-commits"] if every_version else []))
    repository = Repository(workspace.root)
    # In the user's own repository, the history is theirs to publish.
    if identity := repository.workspace_id:
        # A copied workspace has the same id, and must not replace the original's history.
        name = fingerprint(identity, socket.gethostname(), str(workspace.root))
        with tempfile.TemporaryDirectory() as folder:
            bundle = f"{folder}/history"
            repository.run("bundle", "create", bundle, "HEAD", "--glob=refs/unhaze")
            files.makedirs(f"{root}/{HISTORY}", exist_ok=True)
            files.put_file(bundle, f"{root}/{HISTORY}/{name}.bundle")


def pull(workspace: Workspace) -> None:
    fetch_history(workspace)
    with workspace.lock("data preparation"):
        if (workspace.root / LOCK).exists():
            dvc.run(workspace, "pull", "--allow-missing")


def fetch_history(workspace: Workspace) -> None:
    """Learn every version and run that any workspace has pushed to the remote."""
    files, root = open_remote(settings_of(workspace))
    repository = Repository(workspace.root)
    with tempfile.TemporaryDirectory() as folder:
        bundle = f"{folder}/history"
        for path in files.find(f"{root}/{HISTORY}"):
            if path.endswith(".bundle"):
                files.get_file(path, bundle)
                head = f"+HEAD:refs/unhaze/workspaces/{Path(path).stem}"
                repository.run("fetch", bundle, head, f"+{RUN_REFS}/*:{RUN_REFS}/*")
