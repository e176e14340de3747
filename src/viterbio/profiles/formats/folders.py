"""Which files of a folder make up a library of profiles."""

import os
import warnings
from contextlib import closing, suppress
from pathlib import Path

from viterbio.errors import FormatError, ViterbioWarning
from viterbio.formats.compression import Unpacked
from viterbio.formats.file_names import promised_format, stem
from viterbio.formats.text import PathLike

_OPENING = b"HMMER3/"


def profile_files(path: PathLike) -> list[PathLike]:
    """Return a folder's .hmm files, compressed or not, in the order of their names; or else `path` itself."""
    if path in ("", "-") or not Path(path).is_dir():
        return [path]
    with os.scandir(path) as entries:
        visible = sorted(one.path for one in entries if not one.name.startswith(".") and not one.is_dir())
    files: dict[str, PathLike] = {}
    strays = []
    for file in visible:
        # Nearly all end so, and a folder may hold 20,000.
        if not file.endswith(".hmm") and promised_format(file) != "hmmer3":
            strays += [file] * _holds_profiles(file)
        elif (first := files.setdefault(_family(file), file)) != file:
            raise FormatError(f"{first} and {file} would both be read: move one out of the folder")
    if strays:
        count = f" and {len(strays) - 1:,} more" * (len(strays) > 1)
        warnings.warn(
            f"{strays[0]}{count}: profiles are left out, since the name does not end in .hmm",
            ViterbioWarning,
            stacklevel=1,
        )
    if not files:
        raise FormatError(
            f"{os.fspath(path)}: the folder has no file whose name ends in .hmm or .hmm.gz. "
            "Folders inside it are not read"
        )
    return list(files.values())


def _family(file: str) -> str:
    return file.rpartition(os.sep)[2][:-4] if file.endswith(".hmm") else stem(file)


def _holds_profiles(file: str) -> bool:
    with suppress(Exception):  # Whatever is wrong with it, it is no part of the library.
        if Path(file).is_file():
            with Path(file).open("rb") as raw, closing(Unpacked(raw)) as stream:
                opening = bytearray(len(_OPENING))
                stream.readinto(opening)
                return opening == _OPENING
    return False
