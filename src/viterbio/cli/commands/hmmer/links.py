"""Small programs, under HMMER's names, that run ours."""

import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from viterbio.errors import ViterbioError

_OPENING = b"#!/bin/sh\n# Written by viterbio hmmer --link\n"


def write_links(folder: Path, names: Collection[str]) -> None:
    from viterbio.formats.output import replacing

    for name in names:
        if not _is_free(folder / name):
            raise ViterbioError(f"{folder / name} exists and is not ours: give --link another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        # -P keeps the modules of the pipeline's working folder from standing in for ours.
        command = shlex.join([sys.executable, "-P", "-m", "viterbio", "hmmer", name])
        with replacing(folder / name) as script:
            script.write_bytes(_OPENING + f'exec {command} "$@"\n'.encode(errors="surrogateescape"))
            mode = script.stat().st_mode
            script.chmod(mode | (mode & 0o444) >> 2)


def _is_free(path: Path) -> bool:
    if not path.exists():
        return not path.is_symlink()
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING
