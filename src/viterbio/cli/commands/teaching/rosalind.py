"""`viterbio rosalind`."""

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.file_names import check_ending


@click.command()
@click.argument("problem")
@click.argument("file")
@options.output
def rosalind(problem: str, file: str, output: str) -> None:
    """Solve Rosalind's problems BA10A to BA10K.

    FILE is a data set as Rosalind gives it, or - for standard input.

    \b
    Example:
      viterbio rosalind ba10c rosalind_ba10c.txt
    """
    from viterbio.explain.rosalind import check_problem, solve_rosalind
    from viterbio.formats.text import name_input, open_text

    check_problem(problem)
    check_outputs(output, file)
    check_ending(output, "text")
    with open_text(file) as stream:
        text = stream.read()
    with working():
        try:
            answer = solve_rosalind(problem, text)
        except ViterbioError as error:
            reason = error.describe(None) if isinstance(error, SequenceError) else error
            raise ViterbioError(f"{name_input(file)}: {reason}") from None
        write_results(output, [answer.encode()])
