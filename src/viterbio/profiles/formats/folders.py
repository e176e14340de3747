"""Which files make up a library of profiles: those of a folder, and the text or the pressed copy."""

import os
import warnings
from contextlib import closing, suppress
from pathlib import Path

from viterbio.errors import FormatError, ViterbioWarning
from viterbio.formats.compression import Unpacked
from viterbio.formats.file_names import promised_format, stem
from viterbio.formats.text import PathLike

_OPENINGS = (b"HMMER3/", b"HMMER2.")
_PRESSED = ".h3m"


def profile_files(path: PathLike) -> list[PathLike]:
    """Return a folder's .hmm files, compressed or not, in the order of their names; or else `path` itself.

    A pressed copy stands in for a file that is not there.
    """
    if path in ("", "-"):
        return [path]
    if not Path(path).is_dir():
        return [_text_or_pressed(path)]
    with os.scandir(path) as entries:
        visible = sorted(one.path for one in entries if not one.name.startswith(".") and not one.is_dir())
    files: dict[str, PathLike] = {}
    strays, present = [], set(visible)
    for file in visible:
        if file.endswith(_PRESSED):
            if (text := file.removesuffix(_PRESSED)) in present:
                continue
            if text.endswith(".hmm"):
                files.setdefault(_family(text), file)  # Text, such as X.hmm.gz, wins.
            else:
                strays.append(file)
        # Nearly all end so, and a folder may hold 20,000.
        elif not file.endswith(".hmm") and promised_format(file) != "hmmer3":
            strays += [file] * _holds_profiles(file)
        elif os.fspath(first := files.setdefault(_family(file), file)).endswith(_PRESSED):
            files[_family(file)] = file
        elif first != file:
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


def _text_or_pressed(path: PathLike) -> PathLike:
    """Choose the text wherever it may have changed since the pressing."""
    name = os.fspath(path)
    with suppress(OSError):
        if not os.path.lexists(name) and Path(name + _PRESSED).is_file():
            return name + _PRESSED
        text = name.removesuffix(_PRESSED)
        if text != name and Path(text).is_file() and Path(text).stat().st_mtime > Path(name).stat().st_mtime:
            warnings.warn(f"{text} is read, since it is newer than {name}", ViterbioWarning, stacklevel=1)
            return text
    return path


def _family(file: str) -> str:
    return file.rpartition(os.sep)[2][:-4] if file.endswith(".hmm") else stem(file)


def _holds_profiles(file: str) -> bool:
    with suppress(Exception):  # Whatever is wrong with it, it is no part of the library.
        if Path(file).is_file():
            with Path(file).open("rb") as raw, closing(Unpacked(raw)) as stream:
                opening = bytearray(len(_OPENINGS[0]))
                stream.readinto(opening)
                return opening in _OPENINGS
    return False
