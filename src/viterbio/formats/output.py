"""Writing a file so that it appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from viterbio.formats.compression import zstd_module
from viterbio.formats.file_names import compression
from viterbio.formats.text import PathLike

# Names here stand for descriptors that are already open, perhaps on a regular file.
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_CHUNK_LINES = 4096


def write_file(path: PathLike, chunks: Iterable[bytes]) -> None:
    """Write `chunks` to `path`, compressed if its name ends in .gz, .bgz, .bz2, .xz or .zst."""
    write_files([(path, chunks)])


def write_files(contents: Iterable[tuple[PathLike, Iterable[bytes]]]) -> None:
    """Write several files, none of which appears before all are complete."""
    with ExitStack() as finished:
        for path, chunks in contents:
            packing = compression(path)
            target = finished.enter_context(_blaming(path) if is_stream(path) else replacing(path))
            with target.open("ab") as file, _compressing(file, packing) as stream:
                for chunk in chunks:
                    stream.write(chunk)


def _compressing(file: BinaryIO, packing: str) -> AbstractContextManager[Any]:
    if packing == "bgz":
        from Bio.bgzf import BgzfWriter

        return closing(BgzfWriter(fileobj=file))
    if packing == "zst":  # Without its optional checksum, damage would go unnoticed.
        zstd = zstd_module()
        return closing(zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1}))
    if not packing:
        return nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=packing)


def check_writable(path: PathLike) -> None:
    """Raise now, before long work, what writing to `path` would raise. Nothing is left behind."""
    compression(path)
    if Path(path).is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if not is_stream(path):
        with _partial_file(path):
            pass
    elif not os.access(path, os.W_OK):  # Opening a pipe would wait for its reader, and closing it end that.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))


def is_stream(path: PathLike) -> bool:
    """Return whether `path` is a device or a pipe: something to write into, never to replace."""
    path = Path(path).absolute()
    return path.parent in _DEVICE_FOLDERS or (path.exists() and not path.is_file())


@contextmanager
def replacing(path: PathLike, suffix: str | None = None) -> Iterator[Path]:
    """Yield an empty temporary file that takes the place of `path` if the block succeeds.

    Its name ends in `suffix`, by default that of `path`. A symbolic link is followed.
    """
    with _partial_file(path, suffix) as partial:
        yield partial
        partial.replace(os.path.realpath(path))


@contextmanager
def _partial_file(path: PathLike, suffix: str | None = None) -> Iterator[Path]:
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
            partial.unlink(missing_ok=True)  # If Ctrl-C cuts this short, the one below still runs.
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


def encode_lines(lines: Iterable[str]) -> Iterator[bytes]:
    """Yield lines, which have their newlines, in chunks that are worth a write."""
    rest = iter(lines)
    while chunk := "".join(islice(rest, _CHUNK_LINES)):
        yield chunk.encode()
