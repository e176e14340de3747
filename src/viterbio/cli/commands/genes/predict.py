"""`viterbio genes predict`."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import TYPE_CHECKING, Any

import click

from viterbio.cli import options
from viterbio.cli.commands.genes import options as genes_options
from viterbio.cli.results import check_outputs, with_header, write_all_results
from viterbio.cli.terminal import working
from viterbio.errors import SequenceError
from viterbio.formats.file_names import GENE_FORMATS, check_ending, choose_format
from viterbio.runtime.parallel import Executor

if TYPE_CHECKING:
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.genes.gene import Gene
    from viterbio.genes.species import Species


@click.command()
@options.sequences
@genes_options.species
@genes_options.masked("Coding bases in lower case.  [default: as the species says]")
@click.option("--posteriors", is_flag=True, help="Give each exon's and gene's probability as its score.")
@options.output_format(GENE_FORMATS)
@options.output
@click.option("--proteins", metavar="FILE", help="Also write the proteins, as FASTA.")
@click.option("--cds", metavar="FILE", help="Also write the coding sequences, as FASTA.")
@options.threads
@options.scheduler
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
    executor: Executor,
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
    from viterbio.cli.options import read_batches
    from viterbio.formats.sequences.fasta import format_fasta
    from viterbio.genes.formats.writing import HEADERS, GeneNames, fasta_header, format_genes
    from viterbio.sequences.alphabet import DNA

    check_outputs(output, seqs, species_name, others={"--proteins": proteins, "--cds": cds})
    check_ending(proteins, "fasta")
    check_ending(cds, "fasta")
    layout = choose_format(format_name, output, GENE_FORMATS)
    species = viterbio.load_species(species_name)
    penalty = genes_options.mask_penalty(masked) if masked else None
    names = GeneNames()
    protein_records: list[tuple[str, bytes]] = []
    cds_records: list[tuple[str, bytes]] = []

    def format_record(found: "list[Gene]", dna: bytes) -> bytes:
        genes = names.give(found)
        for gene in genes:
            if proteins:
                protein = viterbio.translate(gene, dna, species.amino_acids)
                protein_records.append((fasta_header(gene), protein.encode()))
            if cds:
                cds_records.append((fasta_header(gene), viterbio.coding_sequence(gene, dna)))
        return b"".join(format_genes(genes, layout))

    batches = read_batches(seqs, sequence, DNA)
    found = _genes_by_record(batches, species, penalty, posteriors, threads, executor)
    features: Iterable[bytes] = with_header(HEADERS[layout], starmap(format_record, found))
    # These are formatted only after `features` has filled their lists.
    wanted = ((proteins, protein_records), (cds, cds_records))
    sides = [(path, format_fasta(records)) for path, records in wanted if path]
    with working():
        if sides and output == "-":  # Files are written before standard output.
            features = list(features)
        write_all_results([(output, features), *sides])


def _genes_by_record(
    batches: Iterable["RecordBatch"], species: "Species", *settings: Any
) -> "Iterator[tuple[list[Gene], bytes]]":
    """Yield the genes of records, among them all that have any, with the sequence of each."""
    from viterbio.genes.predict import as_genes, iter_exons

    held = deque["RecordBatch"]()  # Those that have been read, and may still have genes to come.

    def sequences() -> Iterator[Any]:
        for batch in batches:
            held.append(batch)
            yield from batch.sequences

    try:
        for number, exons in iter_exons(species, sequences(), *settings):
            while number >= held[0].first + len(held[0].names):
                held.popleft()
            name, dna = held[0].names[number - held[0].first], held[0].sequences[number - held[0].first]
            if isinstance(dna, bytes):
                yield list(as_genes(name, exons)), dna
    except SequenceError as error:
        batch = next(batch for batch in reversed(held) if batch.first <= (error.index or 0))
        error.index = (error.index or 0) - batch.first
        with batch.naming_errors():
            raise
