"""What a row of the table holds, and how a command line is read against it, with the habits of HMMER's."""

import getopt
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from viterbio.errors import ViterbioError
from viterbio.profiles.formats.hmmer_banner import banner


class Value(NamedTuple):
    """What follows an option."""

    placeholder: str
    wanted: str  # Ends the sentence "-E takes ...".
    convert: Callable[[str], Any]
    allows: Callable[[Any], bool] = lambda _: True


def _is_no_option(text: str) -> bool:
    return text == "-" or not text.startswith("-")


def whole(least: int) -> Value:
    return Value("<n>", f"a whole number of at least {least}", int, lambda n: n >= least)


def one_of(*names: str) -> Value:
    """Any of `names` in either case, given back as it is spelt here."""
    spellings = {name.lower(): name for name in names}
    return Value("<s>", " or ".join(names), lambda text: spellings.get(text.lower()), bool)


FILE = Value("<f>", "a file's name", str, lambda text: bool(text) and _is_no_option(text))
TEXT = Value("<s>", "a word", str, _is_no_option)
REAL = Value("<x>", "a number", float, math.isfinite)
POSITIVE = Value("<x>", "a number above 0", float, lambda x: x > 0)
FRACTION = Value("<x>", "a number from 0 to 1", float, lambda x: 0 <= x <= 1)


class Option(NamedTuple):
    name: str
    value: Value | None  # None for a switch.
    help: str  # For a refused option, why it is.
    sets: str = ""  # "group.keyword": the argument of the library that it gives. See `Call.keywords`.
    to: Any = True  # What a switch gives.
    excludes: str = ""  # Options, with spaces between them. One of each pair need name the other.
    requires: str = ""
    echo: str = ""  # Its line at the head of a report, as "label: text", where {} stands for the value.
    refused: bool = False


def refused(names: str, value: Value | None, why: str) -> tuple[Option, ...]:
    """Options that HMMER has and we lack. They are known, so that the error and abbreviations are right."""
    return tuple(Option(name, value, why, refused=True) for name in names.split())


class Program(NamedTuple):
    name: str
    runner: str  # The module of this package with a function of the program's name, which takes a `Call`.
    usages: tuple[str, ...]  # The arguments of each form, such as "<hmmfile> <seqdb>".
    options: tuple[Option, ...]

    def help(self) -> str:
        lines = [f"Usage: {self.name} [options] {usage}" for usage in self.usages]
        lines += ["", "Options:", f"  {'-h':<18} : show this help"]
        for option in self.options:
            if not option.refused:
                form = f"{option.name} {option.value.placeholder if option.value else ''}"
                lines.append(f"  {form:<18} : {option.help}")
        if lacking := [option.name for option in self.options if option.refused]:
            lines += ["", "Refused: " + " ".join(lacking)]
        return banner(self.name) + "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Call:
    """A checked command line. `"--acc" in call` says whether an option was given."""

    program: Program
    given: Mapping[str, Any]
    arguments: tuple[str, ...]
    words: tuple[str, ...]  # All that followed the program's name.

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def get(self, name: str, default: Any = None) -> Any:
        return self.given.get(name, default)

    @property
    def options(self) -> list[Option]:
        """Those that were given, in the table's order."""
        return [option for option in self.program.options if option.name in self.given]

    def keywords(self, group: str) -> dict[str, Any]:
        """Return the arguments that the given options set for one function or class of the library."""
        return {
            option.sets.removeprefix(f"{group}."): self.given[option.name]
            for option in self.options
            if option.sets.startswith(f"{group}.")
        }


def parse(program: Program, words: Sequence[str]) -> Call | None:
    """Return the call, or None if it asks for help. Options come before the arguments."""
    known = {option.name: option for option in program.options}
    short = "".join(name[1] + ":" * bool(one.value) for name, one in known.items() if name[1] != "-")
    long = [name[2:] + "=" * bool(one.value) for name, one in known.items() if name[1] == "-"]
    try:
        pairs, arguments = getopt.getopt(list(words), "h" + short, [*long, "help"])
    except getopt.GetoptError as error:
        raise ViterbioError(f"{program.name}: {error.msg}. See '{program.name} -h'") from None
    if any(name in ("-h", "--help") for name, _ in pairs):
        return None
    given: dict[str, Any] = {}
    for name, text in pairs:
        if name in given:
            raise ViterbioError(f"{program.name}: {name} is given twice")
        given[name] = _value(program, known[name], text)
    for name in given:
        for other in known[name].excludes.split():
            if other != name and other in given:
                raise ViterbioError(f"{program.name}: {name} and {other} cannot be given together")
        for other in known[name].requires.split():
            if other not in given:
                raise ViterbioError(f"{program.name}: {name} needs {other}")
    if len(arguments) not in [usage.count("<") for usage in program.usages]:
        raise ViterbioError(
            f"{program.name} takes its options, then {' or '.join(program.usages)}. See '{program.name} -h'"
        )
    if arguments.count("-") > 1:
        raise ViterbioError(f"{program.name}: only one argument can be -, which is standard input")
    return Call(program, given, tuple(arguments), tuple(words))


def _value(program: Program, option: Option, text: str) -> Any:
    if option.refused:
        raise ViterbioError(f"{program.name}: viterbio does not support {option.name}: {option.help}")
    if option.value is None:
        return option.to
    try:
        if option.value.allows(value := option.value.convert(text)):
            return value
    except ValueError:
        pass
    raise ViterbioError(f"{program.name}: {option.name} takes {option.value.wanted}, not {text!r}")
