"""`viterbio genes predict`."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from viterbio.cli import genes_options, options
from viterbio.cli.results import check_outputs, with_header, write_all_results
from viterbio.cli.terminal import working
from viterbio.errors import ViterbioWarning

if TYPE_CHECKING:
    from viterbio.cli.batches import Batch

_FORMATS = {"gff3": (".gff3", ".gff"), "gtf": (".gtf",)}


@click.command()
@options.sequences
@genes_options.species
@genes_options.masked("Coding bases in lower case.  [default: as the species says]")
@click.option("--posteriors", is_flag=True, help="Give each exon's and gene's probability as its score.")
@options.output_format(_FORMATS)
@options.output
@click.option("--proteins", metavar="FILE", help="Also write the proteins, as FASTA.")
@click.option("--cds", metavar="FILE", help="Also write the coding sequences, as FASTA.")
@options.threads
def predict(
    seqs: str | None,
    sequence: str | None,
    species_name: str,
    masked: str | None,
    posteriors: bool,
    format_name: str | None,
    output: str,
    proteins: str | None,
    cds: str | None,
    threads: int | None,
) -> None:
    """Find genes on both strands.

    Each gene has one transcript, which spans its coding exons. A gene that lacks its start or its stop codon
    is marked as partial.

    \b
    Examples:
      viterbio genes predict genome.fa.gz --species human -o genes.gff3 --proteins proteins.fa
      viterbio genes predict contigs.fa --species moss.json --posteriors --format gtf
    """
    import viterbio
    from viterbio.cli.batches import read_batches
    from viterbio.formats.fasta import format_fasta
    from viterbio.formats.gene_output import HEADERS, GeneNames, fasta_header, format_genes
    from viterbio.model.alphabet import DNA

    outputs = {"-o": output, "--proteins": proteins, "--cds": cds}
    check_outputs({option: path for option, path in outputs.items() if path is not None}, seqs, species_name)
    layout = options.choose_format(format_name, output, _FORMATS)
    species = viterbio.load_species(species_name)
    penalty = genes_options.mask_penalty(masked) if masked else None
    names = GeneNames()
    protein_records: list[tuple[str, bytes]] = []
    cds_records: list[tuple[str, bytes]] = []

    def format_batch(batch: "Batch") -> bytes:
        # Records go by their numbers, since names may repeat.
        records = {str(number): dna for number, dna in enumerate(batch.sequences) if isinstance(dna, bytes)}
        with batch.naming_errors():
            found = viterbio.predict_genes(
                species, records, mask_penalty=penalty, posteriors=posteriors, threads=threads
            )
        genes = names.give(replace(gene, record=batch.names[int(gene.record)]) for gene in found)
        for gene, dna in zip(genes, (records[gene.record] for gene in found), strict=True):
            if proteins:
                protein = viterbio.translate(gene, dna, species.amino_acids)
                protein_records.append((fasta_header(gene), protein.encode()))
            if cds:
                cds_records.append((fasta_header(gene), viterbio.coding_sequence(gene, dna)))
        return b"".join(format_genes(genes, layout))

    batches = _warning_of_repeats(read_batches(seqs, sequence, DNA))
    features: Iterable[bytes] = with_header(HEADERS[layout], map(format_batch, batches))
    # These are formatted only after `features` has filled their lists.
    sides = [
        (path, format_fasta(found))
        for path, found in ((proteins, protein_records), (cds, cds_records))
        if path
    ]
    with working():
        if sides and output == "-":  # Files are written before standard output.
            features = list(features)
        write_all_results([(output, features), *sides])


def _warning_of_repeats(batches: Iterator["Batch"]) -> Iterator["Batch"]:
    seen: set[str] = set()
    for batch in batches:
        for name in batch.names:
            if name in seen:
                message = (
                    f"{batch.source}: two records are named {name!r}, so their genes will look like one's"
                )
                warnings.warn(message, ViterbioWarning, stacklevel=1)
                yield batch
                yield from batches  # One warning is enough.
                return
            seen.add(name)
        yield batch
