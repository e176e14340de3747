"""Draws the pictures of the docs. Run `python docs/pictures/make.py [FOLDER]`."""

import re
import sys
from pathlib import Path

import viterbio as vb
from viterbio.plots.rendering import render

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"


def draw_all():
    gc_toy, donor_toy = vb.load("gc-toy"), vb.load("donor-toy")
    (phage,), (human,) = (vb.read_sequences(EXAMPLES / name) for name in ("lambda.fa", "human.fa"))
    profiles = {profile.name: profile for profile in vb.read_profiles(EXAMPLES / "pfam.hmm")}
    # From gc-toy's own transitions, which switch every few bases, training takes over 1,000 rounds.
    stays = [[0.999, 0.001], [0.001, 0.999]]
    sticky = vb.HMM.from_arrays(gc_toy.start, stays, gc_toy.emissions, name="two states on lambda")
    return {
        "gc-toy": vb.plot_model(gc_toy),
        "gcat-trellis": vb.plot_trellis(gc_toy, "GCAT"),
        "donor-toy": vb.plot_model(donor_toy),
        "donor-posteriors": vb.plot_posteriors(donor_toy, "CTTCATGTGAAAGCAGACGTAAGTCA"),
        "lambda-posteriors": vb.plot_posteriors(
            vb.load(EXAMPLES / "lambda.toml"), phage.sequence, title="Phage lambda"
        ),
        "lambda-training": vb.plot_training(vb.baum_welch(sticky, [phage.sequence])),
        "logo": vb.plot_logo(profiles["HTH_AraC"]),
        "genes": vb.plot_genes(vb.predict_genes(vb.load_species("human"), {human.name: human.sequence})),
    }


def shorten(svg):
    """Keep two decimals of each point in an outline, which is finer than a screen can show."""
    return re.sub(rb' d="[^"]*"', lambda path: re.sub(rb"(\.\d\d)\d+| (?=\n)", rb"\1", path[0]), svg)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else HERE
    for name, figure in draw_all().items():
        (folder / f"{name}.svg").write_bytes(shorten(render(figure, "svg")))
