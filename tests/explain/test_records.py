from pathlib import Path

import pytest

import viterbio as vb


@pytest.mark.parametrize("ending", ["txt", "md", "tex", "html"])
def test_python_writes_what_the_command_writes(cli, ending):
    Path("x.fa").write_text(">a\nGCAT\n>b\nAT\n")
    cli("explain", "gc-toy", "x.fa", "--table", "forward", "--n-best", 2, "--baum-welch", "-o", f"a.{ending}")
    parts = vb.explain_records(
        vb.load("gc-toy"), {"a": "GCAT", "b": "AT"}, "forward", n_best=2, baum_welch=True
    )
    vb.write_explanations(parts, f"b.{ending}")
    assert Path(f"b.{ending}").read_bytes() == Path(f"a.{ending}").read_bytes()
