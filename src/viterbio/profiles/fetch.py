"""Taking profiles out of a library by name or accession."""

import warnings
from collections.abc import Iterable

from viterbio.errors import FormatError, ViterbioError, ViterbioWarning, suggest
from viterbio.formats.text import PathLike, name_input, open_text
from viterbio.profiles.formats.hmmer3 import split_profiles
from viterbio.profiles.profile import Profile


def fetch_profiles(
    path: PathLike, keys: str | Iterable[str], *, file_order: bool = False, skip_missing: bool = False
) -> list[Profile]:
    """Return the first profile that has each key as its name or accession. The others are not parsed.

    They come in the order of the keys or, with `file_order`, once each in that of the library. A key that
    matches nothing is an error, or a warning with `skip_missing`.
    """
    wanted = [keys] if isinstance(keys, str) else list(keys)
    missing, found, seen = dict.fromkeys(wanted), dict[str, Profile](), []
    for text in split_profiles(path):
        seen += (own := [text.name, *filter(None, [text.accession])])
        if matches := missing.keys() & own:
            found |= dict.fromkeys(matches, text.parse())
            for key in matches:
                del missing[key]
        if not missing:
            break
    if missing:
        first, more = next(iter(missing)), f", nor {len(missing) - 1:,} more of the keys" * (len(missing) > 1)
        message = f"{name_input(path)} has no profile with the name or accession {first!r}{more}"
        if not skip_missing:
            raise ViterbioError(f"{message}. {suggest(first, seen)}")
        warnings.warn(message, ViterbioWarning, stacklevel=2)
    return (
        list(dict.fromkeys(found.values())) if file_order else [found[key] for key in wanted if key in found]
    )


def read_keys(path: PathLike) -> list[str]:
    """Return the first word of each line, but for comments, which start with #."""
    keys: dict[str, None] = {}
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            if (words := line.split()) and not words[0].startswith("#"):
                if words[0] in keys:
                    raise FormatError(f"{name_input(path)}, line {number}: {words[0]!r} is listed twice")
                keys[words[0]] = None
    return list(keys)
