"""The process that runs one workload: `python -m viterbio.cli.compiling.worker NAME FOLDER`."""

import sys
from contextlib import chdir
from pathlib import Path

from viterbio.cli.compiling.inputs import input_files
from viterbio.cli.compiling.workloads import WORKLOADS
from viterbio.cli.main import main
from viterbio.cli.start_up import tune_process


def run_workload(name: str, folder: Path) -> None:
    """Run its commands in `folder`, and exit if one fails."""
    for file, text in input_files().items():
        (folder / file).write_text(text, encoding="ascii")
    with chdir(folder):
        for line in WORKLOADS[name]:
            try:
                main(line.split())
            except SystemExit as stop:
                if stop.code:
                    raise


if __name__ == "__main__":
    tune_process()
    run_workload(sys.argv[1], Path(sys.argv[2]))
