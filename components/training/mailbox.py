"""How workers and driver talk. Workers then need no access to MLflow or to a terminal."""

import time
from concurrent.futures import Future
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

Message = tuple[Any, ...]
POST_SECONDS = 0.25


class Mailbox:
    """A Ray actor."""

    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._stop = self._problem = False

    @classmethod
    def start(cls) -> Any:
        # On the driver's node, so that losing a worker's node does not lose it.
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        return ray.remote(cls).options(num_cpus=0, scheduling_strategy=here).remote()

    def post(self, message: Message) -> bool:
        """Answers whether the driver has asked for a stop."""
        self._messages.append(message)
        self._problem |= message[0] == "problem"
        return self._stop

    def collect(self, stop: bool) -> list[Message]:
        messages, self._messages, self._stop = self._messages, [], stop
        return messages

    def has_problem(self) -> bool:
        return self._problem


class MailboxObserver:
    """The training loop's observer. It posts a few times a second, and never waits for a reply."""

    def __init__(self, mailbox: Any, leads: bool) -> None:
        self._mailbox, self._leads = mailbox, leads
        self._posted = 0.0
        self._reply: Any = None
        self._stop = False

    def progress(self, step: int, loss: float, psnr: float) -> None:
        if time.monotonic() - self._posted >= POST_SECONDS:
            self._posted = time.monotonic()
            self._post("progress", step, loss, psnr)

    def metrics(self, step: int, values: dict[str, float]) -> None:
        self._post("metrics", step, values)

    def note(self, message: str) -> None:
        self._post("note", message)

    def wants_stop(self) -> bool:
        return self._stop

    def flush(self) -> None:
        if self._reply is not None:
            self._reply.result()

    def _post(self, *message: Any) -> None:
        if self._leads:
            self._reply = self._mailbox.post.remote(message).future()
            self._reply.add_done_callback(self._hear)

    def _hear(self, reply: Future[bool]) -> None:
        self._stop = self._stop or reply.exception() is not None or reply.result()
