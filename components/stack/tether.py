"""`python -m components.stack.tether COMMAND...` runs a command until standard input closes.

It then ends the command and all its descendants. The pipe closes however its holder dies, so even
`kill -9` of Unhaze leaves no server and no DVC stage behind.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

GRACE_SECONDS = 5


def end_tree(root: psutil.Process, grace: float = GRACE_SECONDS) -> None:
    """Ask `root` to stop, then kill whatever is left of it and its descendants."""
    with suppress(psutil.NoSuchProcess):
        family = [root, *root.children(recursive=True)]
        root.terminate()
        psutil.wait_procs([root], grace)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def main() -> None:
    child = psutil.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, process_group=0)
    released = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        released.set()

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: released.set())
    while child.poll() is None and not released.wait(0.02):
        pass
    code = child.poll()
    if code is None:
        end_tree(child)
    # A command that died by itself may have left children, which are no longer in its tree.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    sys.exit(1 if code is None or code < 0 else code)


if __name__ == "__main__":
    main()
