"""Filling the cache with all the kernels that the commands need."""

import os
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock

from viterbio import progress
from viterbio.cli.compiling.workloads import WORKLOADS
from viterbio.errors import ViterbioError
from viterbio.runtime.arguments import whole_number
from viterbio.runtime.cache_folder import cache_folder, mark_as_built
from viterbio.runtime.cores import available_cores
from viterbio.runtime.processor import PROCESSOR, usable_levels


def compile_kernels(processors: str | Iterable[str] = (), *, threads: int | None = None) -> Path:
    """Compile all that the commands need, in `threads` processes, and return the cache's folder.

    `processors` are levels of instructions that this machine runs, such as "avx2"; by default, the one in
    use. What the cache already holds is not compiled again.
    """
    levels = _checked([processors] if isinstance(processors, str) else [*processors] or [PROCESSOR.level])
    count = available_cores() if threads is None else whole_number(threads, "threads", 1, 1 << 16)
    folder = _writable_cache()
    jobs = [(level, name) for name in WORKLOADS for level in levels]
    workers = _Workers(folder)
    with ThreadPoolExecutor(count) as pool:
        try:
            for done, future in enumerate(as_completed([pool.submit(workers.run, *job) for job in jobs]), 1):
                future.result()
                progress.report(done / len(jobs))
        finally:
            workers.stop()
    for level in levels:
        mark_as_built(folder, level)
    return folder


def _checked(levels: list[str]) -> list[str]:
    usable = [one.level for one in usable_levels()]
    for level in levels:
        if str(level).lower() not in usable:
            raise ViterbioError(f"cannot compile for {level!r}: this machine runs {', '.join(usable)}")
    return [*dict.fromkeys(map(str.lower, levels))]


def _writable_cache() -> Path:
    if (folder := cache_folder()) is None:
        raise ViterbioError("there is no home folder for the cache. Set VITERBIO_CACHE_DIR")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ViterbioError(f"{folder}: {error.strerror}. Set VITERBIO_CACHE_DIR to another folder") from None
    return folder


class _Workers:
    """Processes, since Numba compiles one function at a time and for one level."""

    def __init__(self, cache: Path) -> None:
        self._environment = os.environ | {
            "VITERBIO_CACHE_DIR": str(cache),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self._started: list[subprocess.Popen[bytes]] = []
        self._lock, self._stopped = Lock(), False

    def run(self, level: str, name: str) -> None:
        with TemporaryDirectory() as scratch:
            with self._lock:
                if self._stopped:
                    return
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "viterbio.cli.compiling.worker", name, scratch],
                    env=self._environment | {"VITERBIO_PROCESSOR": level},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
                self._started.append(process)
            messages = process.communicate()[1].decode(errors="replace").splitlines()
        faults = [line for line in messages if "compiled code is not kept" in line]
        if process.returncode:
            faults += [line for line in messages[-1:] if process.returncode > 0]
            faults.append(f"its process ended with status {process.returncode}")
        if faults:
            reason = faults[0].removeprefix("warning: ").removeprefix("error: ")
            raise ViterbioError(f"could not compile {name} for {level}: {reason}")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._started:
                process.terminate()
