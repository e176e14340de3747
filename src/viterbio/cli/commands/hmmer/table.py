"""Every program and option of `viterbio hmmer`, and the argument of the library that each option sets."""

from viterbio.cli.commands.hmmer.grammar import Program

# Searching

_SEARCHES: tuple[Program, ...] = ()

# Building, aligning and keeping profiles

_TOOLS: tuple[Program, ...] = ()

# All of them

PROGRAMS = {program.name: program for program in (*_SEARCHES, *_TOOLS)}
