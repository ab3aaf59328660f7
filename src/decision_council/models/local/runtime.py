"""The one llama.cpp model that this process holds. Everything here blocks; callers take turns."""

import atexit
import os
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from decision_council.errors import InputError

CONTEXT_TOKENS = 8192
"""Prompt and reply together. Memory for all of it is set aside on loading."""

BATCH_TOKENS = 32  # llama.cpp can be stopped only between batches
Chunk = dict[str, Any]


def cores() -> int:
    """Those this process may use. More threads than that slow llama.cpp severalfold."""
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quota = Path("/sys/fs/cgroup/cpu.max")  # a container's share
    if os.access(quota, os.R_OK):
        allowed, period = quota.read_text().split()
        if allowed != "max":
            limits.append(max(1, int(allowed) // int(period)))
    return min(limits)


class Runtime:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._server: Any = None
        self._loaded: tuple[Path, int | None] | None = None
        self._users: set[object] = set()
        self._exiting = False

    def chat(
        self,
        user: object,
        path: Path,
        threads: int | None,
        body: dict[str, Any],
        on_chunk: Callable[[Chunk], None],
        stopped: Callable[[], bool],
    ) -> None:
        def receive(chunk: Chunk) -> bool:
            if self._exiting or stopped():
                return True
            on_chunk(chunk)
            return False

        with self._turn:
            if self._exiting or stopped():
                return
            if self._loaded != (path, threads):
                self._unload()
                self._server, self._loaded = _load(path, threads or cores()), (path, threads)
            self._users.add(user)
            if not (self._exiting or stopped()):
                self._server.handle_chat_completions(body, receive)

    def leave(self, user: object) -> None:
        """The last user to leave gives the memory back."""
        self._users.discard(user)
        if self._users:
            return
        with self._turn:
            if not self._users:
                self._unload()

    def exit(self) -> None:
        """llama.cpp's threads crash the process if they outlive the interpreter."""
        self._exiting = True
        with self._turn:
            self._unload()

    def _unload(self) -> None:
        self._server = self._loaded = None


def _load(path: Path, threads: int) -> Any:
    import xllamacpp  # type: ignore[import-untyped, unused-ignore]

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_ctx = CONTEXT_TOKENS
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.n_parallel = 1
    params.cache_ram_mib = 0  # the last prompt stays cached; older ones would take up to 8 GB
    params.warmup = False
    params.verbosity = -1
    # It always listens on a loopback port, which we never use and nobody else should.
    params.api_keys = [secrets.token_urlsafe(32)]
    params.ui = False
    params.n_threads_http = 1
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise InputError(
            f"llama.cpp cannot load {path}. The file is damaged, of an unknown architecture, or too large "
            "for the free memory. Download it again, or name another model."
        ) from error


RUNTIME = Runtime()
atexit.register(RUNTIME.exit)
