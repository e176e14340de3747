"""Sensors of other kinds steer the parse through the interface alone."""

import numpy as np
import pytest

import viterbio as vb
from tests.problems import LAMBDA
from viterbio.genes.kernels.layout import ACCEPTOR, DONOR, START, STOP
from viterbio.genes.parse import best_exons
from viterbio.genes.predict import as_genes
from viterbio.genes.strands import encode

(HUMAN,) = (record.sequence.upper() for record in vb.read_sequences(LAMBDA.with_name("human.fa")))


@pytest.fixture(scope="module")
def human():
    return vb.load_species("human")


def genes_with(species, text=HUMAN, **changes):
    sites, weights = species.sensors.builder()._replace(**changes).lattice(encode(text)), species.weights
    return list(as_genes("c", best_exons(sites, weights.site_scores(sites), weights.costs())))


def test_a_hint_rescues_a_site_without_the_motif(human):
    gene = next(gene for gene in genes_with(human) if len(gene.exons) > 3)
    at, minus = gene.exons[1].end, gene.strand == "-"
    text, kind = HUMAN[:at] + b"AA" + HUMAN[at + 2 :], ACCEPTOR if minus else DONOR

    class Hinted:
        def find(self, strand, candidates):
            positions, scores = human.sensors.signals[kind].find(strand, candidates)
            if strand.minus != minus:
                return positions, scores
            return np.append(positions, strand.length - at if minus else at), np.append(scores, 20.0)

    def has_site(genes):
        return any(exon.end == at for gene in genes for exon in gene.exons)

    assert not has_site(genes_with(human, text))
    assert has_site(genes_with(human, text, signals={**human.sensors.signals, kind: Hinted()}))


def test_without_splice_sensors_genes_have_one_exon(human):
    signals = {kind: human.sensors.signals[kind] for kind in (START, STOP)}
    (phage,) = vb.read_sequences(LAMBDA)
    assert {len(gene.exons) for gene in genes_with(human, phage.sequence, signals=signals)} == {1}


def test_a_content_sensor_can_rule_out_a_stretch(human):
    class Repeats:
        def fill(self, strand, gc, stops, mask_penalty, sites):
            human.sensors.builder().content.fill(strand, gc, stops, mask_penalty, sites)
            along = strand.length - sites.positions if strand.minus else sites.positions
            sites.coding[:] += (100 if strand.minus else -100) * np.minimum(along, 50_000)[:, None]

    assert min(gene.start for gene in genes_with(human)) < 40_000
    assert min(gene.start for gene in genes_with(human, content=Repeats())) >= 50_000
