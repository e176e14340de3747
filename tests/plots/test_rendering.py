from pathlib import Path

import pytest

import viterbio as vb


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_python_writes_what_the_command_writes(cli, ending):
    pytest.importorskip("matplotlib")
    cli("plot", "trellis", "gc-toy", "-s", "GCAT", "-o", f"a.{ending}")
    vb.write_figure(vb.plot_trellis(vb.load("gc-toy"), "GCAT"), f"b.{ending}")
    assert Path(f"b.{ending}").read_bytes() == Path(f"a.{ending}").read_bytes()
