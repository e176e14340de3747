"""`viterbio genes predict`."""

import click

from viterbio.cli import options
from viterbio.cli.commands.genes import options as genes_options
from viterbio.cli.results import check_outputs, write_all_results
from viterbio.cli.terminal import say, working
from viterbio.formats.file_names import GENE_FORMATS
from viterbio.runtime.parallel import Executor


@click.command()
@options.sequences
@genes_options.species
@genes_options.masked("Coding bases in lower case.  [default: as the species says]")
@click.option("--posteriors", is_flag=True, help="Give each exon's and gene's probability as its score.")
@click.option("--prefix", default="", metavar="TEXT", help="Begin each ID with this, as in Moss_g1.")
@click.option("--min-length", default=0, metavar="BASES", help="Leave out genes with fewer coding bases.")
@click.option(
    "--min-probability", type=float, metavar="P", help="Leave out less probable genes. Implies --posteriors."
)
@click.option("--complete", is_flag=True, help="Leave out partial genes.")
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
    prefix: str,
    min_length: int,
    min_probability: float | None,
    complete: bool,
    format_name: str | None,
    output: str,
    proteins: str | None,
    cds: str | None,
    threads: int | None,
    executor: Executor,
) -> None:
    """Find genes on both strands.

    Each gene has one transcript, which spans its coding exons. A gene that lacks its start or its stop codon
    is marked as partial. A summary of counts and lengths goes to standard error.

    \b
    Examples:
      viterbio genes predict genome.fa.gz --species human -o genes.gff3 --proteins proteins.fa
      viterbio genes predict contigs.fa --species moss.json --posteriors --format gtf
    """
    import viterbio
    from viterbio.formats.sequences.batches import batches_in
    from viterbio.genes.output import choose_gene_format, gene_files
    from viterbio.genes.predict import genes_by_record
    from viterbio.genes.selection import GeneFilter, GeneTally
    from viterbio.sequences.alphabet import DNA

    check_outputs(output, seqs, species_name, others={"--proteins": proteins, "--cds": cds})
    layout = choose_gene_format(format_name, output, proteins, cds)
    tally = GeneTally(GeneFilter(min_length, 0.0 if min_probability is None else min_probability, complete))
    posteriors = posteriors or min_probability is not None
    species = viterbio.load_species(species_name)
    penalty = genes_options.mask_penalty(masked) if masked else None
    batches = batches_in(options.choose_sequences(seqs, sequence, DNA.letters), DNA)
    found = genes_by_record(batches, species, penalty, posteriors, threads, executor)
    (_, features), *sides = gene_files(species, tally.sift(found), output, layout, proteins, cds, prefix)
    with working():
        if sides and output == "-":  # Files are written before standard output.
            features = list(features)
        write_all_results([(output, features), *sides])
    say(str(tally.summary()))
