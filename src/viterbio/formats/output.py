"""Writing a file so that it appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

from viterbio.formats.text import PathLike

# Names here stand for descriptors that are already open, perhaps on a regular file.
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def write_file(path: PathLike, chunks: Iterable[bytes]) -> None:
    """Write `chunks` to `path`, compressed if its name ends in .gz, .bz2, .xz or .zst."""
    in_place = is_stream(path)
    with (
        _blaming(path) if in_place else replacing(path) as target,
        target.open("ab") as file,
        xopen(file, "wb", threads=0) as stream,
    ):
        for chunk in chunks:
            stream.write(chunk)


def is_stream(path: PathLike) -> bool:
    """Return whether `path` is a device or a pipe: something to write into, never to replace."""
    path = Path(path).absolute()
    return path.parent in _DEVICE_FOLDERS or (path.exists() and not path.is_file())


@contextmanager
def replacing(path: PathLike, suffix: str | None = None) -> Iterator[Path]:
    """Yield an empty temporary file that takes the place of `path` if the block succeeds.

    Its name ends in `suffix`, by default that of `path`. A symbolic link is followed.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".viterbio-partial-{os.urandom(6).hex()}{suffix or Path(path).suffix}")
    with _blaming(path, partial):
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        try:
            partial.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, partial)
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _blaming(path: PathLike, stand_in: Path | None = None) -> Iterator[Path]:
    """Make a failure to write, such as a full disk, name the file that the caller asked for."""
    try:
        yield Path(path)
    except OSError as error:
        if error.filename in (None, str(stand_in)):
            error.filename = os.fspath(path)
        raise
