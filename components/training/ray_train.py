"""The adapter to Ray Train: the loop on N workers, restarted from its checkpoint when one dies."""

import logging
import os
import signal
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
import torch
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError, get_context
from ray.train.torch import TorchTrainer, get_device

from components.data.loading import load_dataset
from components.errors import UnhazeError
from components.progress import Bar, say
from components.recipes import Recipe
from components.training.checkpoints import Checkpoints
from components.training.loop import Diverged, train
from components.training.mailbox import Mailbox, MailboxObserver
from components.training.rendezvous import torch_config
from components.training.trainer import Pretrained
from components.versions.mirror import with_files
from components.versions.snapshot import Snapshot

POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    snapshot: Snapshot
    pretrained: Pretrained
    # A folder or an S3 URL that is this run's alone.
    storage: str
    # Where a node that lacks the data can get it.
    remote: dict[str, Any] | None


def run_on_ray(job: Job, cpus: int, on_metrics: Callable[[int, dict[str, float]], None]) -> None:
    """Returns once the last checkpoint is written. Ctrl-C writes one first, and then raises."""
    resources, gpu = job.recipe.resources, job.recipe.resources.device == "gpu"
    mailbox, scratch = Mailbox.start(), tempfile.TemporaryDirectory()
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    trainer = TorchTrainer(
        _work,
        train_loop_config={"job": ray.put(job), "mailbox": mailbox, "cpus": cpus},
        scaling_config=ScalingConfig(
            num_workers=resources.workers, use_gpu=gpu, resources_per_worker={"CPU": cpus}
        ),
        torch_config=torch_config("nccl" if gpu else "gloo", scratch.name),
        # Under a name that it has seen finish, Ray would train nothing.
        run_config=RunConfig(
            name=f"ray-{uuid.uuid4().hex[:8]}",
            storage_path=job.storage,
            failure_config=FailureConfig(max_failures=resources.max_failures),
        ),
    )
    problems = []
    say(f"Training on {resources.workers} {resources.device.upper()} worker(s)")
    with (
        scratch,
        _stopping_on_signal() as stop,
        Bar("training", job.recipe.train.steps) as bar,
        ThreadPoolExecutor(1) as pool,
    ):
        fitting, running = pool.submit(trainer.fit), True
        while running:
            running = bool(wait([fitting], POLL_SECONDS).not_done)
            for kind, *content in ray.get(mailbox.collect.remote(stop.is_set())):
                if kind == "progress":
                    bar.update(content[0], f"loss {content[1]:.4f}  {content[2]:.1f} dB")
                elif kind == "metrics":
                    on_metrics(*content)
                elif kind == "note":
                    say(content[0])
                else:
                    problems.append(content[0])
    ray.kill(mailbox)
    if problems:
        raise UnhazeError(problems[0])
    try:
        fitting.result()
    except TrainingFailedError as error:
        cause = str(error).strip().splitlines()[-1].split("UnhazeError: ")[-1]
        raise UnhazeError(f"Training failed: {cause} Go on from here with --resume.") from error
    if stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def _stopping_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for a checkpoint; a second does not wait for it."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        if stop.is_set():
            os._exit(130)
        say("Stopping after a checkpoint. Go on later with --resume.")
        stop.set()

    main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, handle) for n in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _work(config: dict[str, Any]) -> None:
    job, mailbox = ray.get(config["job"]), config["mailbox"]
    if ray.get(mailbox.has_problem.remote()):
        # Ray restarts workers whatever stopped them, but a bad file will be bad again.
        return
    observer = MailboxObserver(mailbox, leads=get_context().get_world_rank() == 0)
    try:
        device = get_device() if job.recipe.resources.device == "gpu" else torch.device("cpu")
        data = load_dataset(with_files(job.snapshot, job.remote))
        checkpoints = Checkpoints(job.storage)
        train(job.recipe, data, job.pretrained, checkpoints, observer, device, config["cpus"])
    except UnhazeError as error:
        ray.get(mailbox.post.remote(("problem", str(error))))
        if not isinstance(error, Diverged):
            # The other workers are waiting for this one, and only a failure releases them.
            raise
    finally:
        observer.flush()
