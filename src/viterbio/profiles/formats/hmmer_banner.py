"""The lines that open the output of HMMER's programs, from which clients read a name and a version."""

FOLLOWED_VERSION, FOLLOWED_DATE = "3.4", "Aug 2023"
RULE = "#" + " -" * 36 + "\n"

SUMMARIES = {
    "hmmsearch": "search profiles against sequences",
    "hmmscan": "search sequences against a library of profiles",
    "phmmer": "search proteins against proteins",
    "jackhmmer": "search proteins against proteins, in rounds",
    "nhmmer": "search nucleotide profiles, alignments or sequences against DNA",
    "hmmbuild": "build profiles from alignments",
    "hmmalign": "align sequences to a profile",
    "hmmfetch": "copy profiles out of a library",
    "hmmpress": "prepare a library for hmmscan",
    "hmmemit": "draw sequences from a profile",
    "hmmstat": "describe each profile of a file",
}


def banner(program: str) -> str:
    """Clients take the version from the third word of the second line, and Biopython wants the address."""
    return (
        f"# {program} :: {SUMMARIES[program]}\n"
        f"# HMMER {FOLLOWED_VERSION} ({FOLLOWED_DATE}) as followed by viterbio; http://hmmer.org/\n"
        "# This program is viterbio. It is not HMMER, and does not come from HMMER's authors.\n"
        "# It takes HMMER's options and writes HMMER's formats.\n" + RULE
    )
