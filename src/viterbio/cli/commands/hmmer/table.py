"""Every program and option of `viterbio hmmer`, and the argument of the library that each option sets."""

from viterbio.cli.commands.hmmer.grammar import (
    FILE,
    FRACTION,
    POSITIVE,
    REAL,
    TEXT,
    Option,
    Program,
    Value,
    one_of,
    refused,
    whole,
)

# Searching

# HMMER's names of formats, each with what our readers call the files that may pass for it.
ALIGNED_FORMATS = {
    **dict.fromkeys(("stockholm", "pfam"), ("stockholm",)),
    **dict.fromkeys(("afa", "a2m"), ("fasta",)),
    **dict.fromkeys(("clustal", "clustallike"), ("clustal",)),
    **dict.fromkeys(("phylip", "phylips"), ("phylip",)),
}
SEQUENCE_FORMATS = {
    "fasta": ("fasta",),
    **dict.fromkeys(("embl", "uniprot"), ("embl", "uniprot")),
    **dict.fromkeys(("genbank", "ddbj"), ("genbank",)),
    **ALIGNED_FORMATS,
}
_CUTOFFS = "--cut_ga --cut_nc --cut_tc"
_ONE_WAY = "profiles are rebuilt in jackhmmer's default way only"
_SEED = Value("<n>", "a whole number from 0 to 2147483647", int, lambda n: 0 <= n < 1 << 31)


def _output(name: str, what: str, label: str) -> Option:
    return Option(name, FILE, f"write {what} to this file", "output", echo=f"{label}: {{}}")


def _limits(by_evalue: str, by_score: str, keyword: str, action: str, label: str) -> tuple[Option, Option]:
    sets, rivals = f"thresholds.{keyword}", f"{by_score} {_CUTOFFS}"
    by_e, by_t = f"{label} threshold: E-value <= {{:g}}", f"{label} threshold: score >= {{:g}}"
    return (
        Option(by_evalue, POSITIVE, f"{action} up to this E-value", f"{sets}evalue", True, rivals, echo=by_e),
        Option(by_score, REAL, f"{action} from this score", f"{sets}score", True, rivals, echo=by_t),
    )


def _filter(name: str, stage: str, keyword: str) -> Option:
    text, echo = f"the P-value that passes the {stage} filter", f"{stage} filter P threshold: <= {{:g}}"
    return Option(name, POSITIVE, text, f"tuning.{keyword}", excludes="--max", echo=echo)


def _format(name: str, side: str, *others: str) -> Option:
    value, echo = one_of(*SEQUENCE_FORMATS, *others), f"{side} format asserted: {{}}"
    return Option(name, value, f"check that the {side} file has this format", echo=echo)


_REPORT = _output("-o", "the report", "output directed to file")
_ALIGNMENT = _output("-A", "an alignment of the significant hits", "MSA of all hits saved to file")
_TABLES = (
    _output("--tblout", "a table of hits", "per-seq hits tabular output"),
    _output("--domtblout", "a table of domains", "per-dom hits tabular output"),
)
_PFAM_TABLE = _output("--pfamtblout", "Pfam's table", "pfam-style tabular hit output")
_LAYOUT = (
    Option(
        "--acc",
        None,
        "call profiles by accession in the report",
        "report.accessions",
        echo="prefer accessions over names: yes",
    ),
    Option(
        "--noali",
        None,
        "leave out the alignments",
        "report.alignments",
        False,
        echo="show alignments in output: no",
    ),
    Option(
        "--notextw",
        None,
        "neither wrap nor cut lines",
        "report.width",
        None,
        "--textw",
        echo="max ASCII text line length: unlimited",
    ),
    Option(
        "--textw",
        whole(120),
        "the width of lines  [120]",
        "report.width",
        echo="max ASCII text line length: {}",
    ),
)
_HIT_LIMITS = (
    *_limits("-E", "-T", "", "report hits", "sequence reporting"),
    *_limits("--incE", "--incT", "include_", "include hits", "sequence inclusion"),
)
_DOMAIN_LIMITS = (
    *_limits("--domE", "--domT", "domain_", "report domains", "domain reporting"),
    *_limits("--incdomE", "--incdomT", "include_domain_", "include domains", "domain inclusion"),
    Option(
        "-Z",
        POSITIVE,
        "give E-values as if for this many targets",
        "thresholds.comparisons",
        echo="sequence search space set to: {:g}",
    ),
    Option(
        "--domZ",
        POSITIVE,
        "the same for conditional E-values",
        "thresholds.domain_comparisons",
        echo="domain search space set to: {:g}",
    ),
)
_OWN_CUTOFFS = tuple(
    Option(
        f"--cut_{key.lower()}",
        None,
        f"use each profile's {key} cutoffs",
        "thresholds.cutoff",
        key,
        _CUTOFFS,
        echo=f"model-specific thresholding: {key} cutoffs",
    )
    for key in ("GA", "NC", "TC")
)
_EFFORT = (
    Option("--max", None, "turn the filters off: slow, and finds more", echo="Max sensitivity mode: on"),
    _filter("--F1", "MSV", "msv_p"),
    _filter("--F2", "Vit", "viterbi_p"),
    _filter("--F3", "Fwd", "forward_p"),
    Option(
        "--nobias",
        None,
        "skip the filter for biased composition",
        "tuning.bias_filter",
        False,
        "--max",
        echo="biased composition HMM filter: off",
    ),
    Option(
        "--nonull2",
        None,
        "do not correct scores for biased composition",
        "tuning.bias_correction",
        False,
        echo="null2 bias corrections: off",
    ),
    Option("--seed", _SEED, "of the random numbers; 0 for any  [42]", echo="random number seed set to: {}"),
    Option(
        "--cpu", whole(0), "how many threads to use  [HMMER_NCPU, or 2]", echo="number of worker threads: {}"
    ),
    *refused("--mpi --stall", None, "to use a cluster, see 'viterbio profile search --help'"),
    *refused("--restrictdb_stkey --restrictdb_n --ssifile", TEXT, "cut the part out of the file first"),
)
_GAPS = (
    Option(
        "--popen", FRACTION, "the chance of opening a gap", "build.popen", echo="gap open probability: {:f}"
    ),
    Option(
        "--pextend",
        FRACTION,
        "the chance of extending one",
        "build.pextend",
        echo="gap extend probability: {:f}",
    ),
    *refused("--mxfile", FILE, "the substitution matrix is fixed"),
)
_PROTEIN_QUERY = (
    *_GAPS,
    Option(
        "--mx",
        one_of("BLOSUM62"),
        "the substitution matrix: only BLOSUM62",
        echo="subst score matrix (built-in): {}",
    ),
    *refused("--EmL --EmN --EvL --EvN --EfL --EfN --Eft", REAL, "the calibration is fixed"),
    _format("--qformat", "query"),
    _format("--tformat", "target"),
)
_ROUNDS = (
    Option("-N", whole(1), "the most rounds  [5]", "search.rounds", echo="maximum iterations set to: {}"),
    Option(
        "--chkhmm",
        FILE,
        "write each round's profile to <f>-ROUND.hmm",
        echo="HMM checkpoint files output: {}-<i>.hmm",
    ),
    Option(
        "--chkali",
        FILE,
        "write each round's alignment to <f>-ROUND.sto",
        echo="MSA checkpoint files output: {}-<i>.sto",
    ),
    Option(
        "--fragthresh",
        FRACTION,
        "a row this short, as a share, is a fragment  [0.5]",
        "search.fragthresh",
        echo="define fragments if <= x*alen: {:.3f}",
    ),
    Option("--hand", None, "keep a node for each residue of the query, as is the default"),
    Option("--wpb", None, "weigh rows by position, as is the default"),
    Option("--eent", None, "set their total weight by entropy, as is the default"),
    *refused(
        "--fast --wgsc --wblosum --wnone --wgiven --eentexp --eclust --enone --pnone --plaplace",
        None,
        _ONE_WAY,
    ),
    *refused("--symfrac --wid --eset --ere --esigma --eid", REAL, _ONE_WAY),
)
_LOCI = (
    _output("--tblout", "a table of hits", "hits tabular output"),
    _output("--dfamtblout", "Dfam's table", "hits output in Dfam format"),
    _output("--hmmout", "the queries' profiles", "hmm output"),
    *_GAPS,
    Option(
        "-Z",
        POSITIVE,
        "give E-values as if for this many megabases",
        "thresholds.comparisons",
        echo="database size is set to: {:.1f} Mb",
    ),
    Option(
        "--dna",
        None,
        "the query is DNA",
        "build.alphabet",
        "dna",
        "--rna",
        echo="input query is asserted as: DNA",
    ),
    Option(
        "--rna", None, "the query is RNA", "build.alphabet", "rna", echo="input query is asserted as: RNA"
    ),
    Option(
        "--watson",
        None,
        "search the top strand only",
        "search.strand",
        "+",
        "--crick",
        echo="search only top strand: on",
    ),
    Option(
        "--crick",
        None,
        "search the bottom strand only",
        "search.strand",
        "-",
        echo="search only bottom strand: on",
    ),
    Option("--w_length", whole(4), "the greatest length expected of a hit", echo="window length: {}"),
    Option("--qsingle_seqs", None, "take each row of an alignment as a query"),
    _format("--qformat", "query", "hmm"),
    _format("--tformat", "target"),
    *refused("--w_beta", REAL, "give the length itself with --w_length"),
    *refused("--block_length", REAL, "targets are cut to suit the profiles"),
    *refused("--singlemx", None, "give the sequence as FASTA"),
    *refused("--aliscoresout", FILE, "the scores of single positions are not kept"),
    *refused(
        "--seed_max_depth --seed_sc_thresh --seed_sc_density --seed_drop_max_len --seed_drop_lim "
        "--seed_req_pos --seed_consens_match --seed_ssv_length",
        REAL,
        "it does not read the indexes of makehmmerdb",
    ),
)
_BY_SEQUENCE = (*_TABLES, *_LAYOUT, *_HIT_LIMITS, *_DOMAIN_LIMITS, *_EFFORT)

_SEARCHES = (
    Program(
        "hmmsearch",
        "searching",
        ("<hmmfile> <seqdb>",),
        (_REPORT, _ALIGNMENT, _PFAM_TABLE, *_BY_SEQUENCE, *_OWN_CUTOFFS, _format("--tformat", "target")),
    ),
    Program(
        "hmmscan",
        "searching",
        ("<hmmdb> <seqfile>",),
        (_REPORT, _PFAM_TABLE, *_BY_SEQUENCE, *_OWN_CUTOFFS, _format("--qformat", "query")),
    ),
    Program(
        "phmmer",
        "searching",
        ("<seqfile> <seqdb>",),
        (_REPORT, _ALIGNMENT, _PFAM_TABLE, *_BY_SEQUENCE, *_PROTEIN_QUERY),
    ),
    Program(
        "jackhmmer",
        "iterating",
        ("<seqfile> <seqdb>",),
        (_REPORT, _ALIGNMENT, *_BY_SEQUENCE, *_PROTEIN_QUERY, *_ROUNDS),
    ),
    Program(
        "nhmmer",
        "nucleotides",
        ("<queryfile> <seqdb>",),
        (_REPORT, _ALIGNMENT, *_LOCI, *_LAYOUT, *_HIT_LIMITS, *_OWN_CUTOFFS, *_EFFORT),
    ),
)

# Building, aligning and keeping profiles

_ALPHABETS = {"--amino": "protein", "--dna": "DNA", "--rna": "RNA"}
_COUNTS = "--eent --enone --eset"
_EMISSIONS = "-a -c -C -p"
_SAVE = Option("-o", FILE, "write to this file")


def _alphabets(group: str) -> tuple[Option, ...]:
    sets, rivals = f"{group}.alphabet", " ".join(_ALPHABETS)
    return tuple(
        Option(
            name,
            None,
            f"the input is {kind}",
            sets,
            kind.lower(),
            rivals,
            echo=f"input alignment is asserted as: {kind}",
        )
        for name, kind in _ALPHABETS.items()
    )


_BUILD = (
    Option("-n", TEXT, "name the profile", echo="name (the single) HMM: {}"),
    Option("-o", FILE, "write the summary to this file", echo="output directed to file: {}"),
    Option("-O", FILE, "save the marked alignment", echo="processed alignment resaved to: {}"),
    *_alphabets("build"),
    Option("--fast", None, "choose match columns by --symfrac (default)", excludes="--hand"),
    Option(
        "--hand",
        None,
        "take match columns from the RF line",
        "build.hand",
        excludes="--symfrac",
        echo="model architecture construction: hand-specified by RF annotation",
    ),
    Option(
        "--symfrac",
        FRACTION,
        "the least share of residues in a match column",
        "build.symfrac",
        echo="sym fraction for model structure: {:.3f}",
    ),
    Option(
        "--fragthresh",
        FRACTION,
        "a row up to this share of the columns is a fragment",
        "build.fragthresh",
        echo="seq called frag if L <= x*alen: {:.3f}",
    ),
    Option("--wpb", None, "give rows position-based weights (default)", excludes="--wnone"),
    Option(
        "--wnone",
        None,
        "give rows equal weights",
        "build.weigh",
        False,
        echo="relative weighting scheme: none",
    ),
    Option("--eent", None, "scale counts to a relative entropy (default)", excludes=_COUNTS),
    Option(
        "--enone", None, "do not scale counts", excludes=_COUNTS, echo="effective seq number scheme: none"
    ),
    Option(
        "--eset",
        POSITIVE,
        "count the rows as this many",
        "build.effective_count",
        echo="effective seq number: set to {:f}",
    ),
    Option(
        "--ere",
        POSITIVE,
        "the least bits in a match state",
        "build.least_bits",
        excludes="--enone --eset",
        echo="minimum rel entropy target: {:f} bits",
    ),
    Option(
        "--singlemx", None, "score a lone sequence as phmmer does", echo="use score matrix for 1-seq MSAs: on"
    ),
    Option("--cpu", whole(0), "the number of threads", echo="number of worker threads: {}"),
    Option("--informat", one_of(*ALIGNED_FORMATS), "check that the alignment has this format"),
    Option(
        "--seed",
        _SEED,
        "for the calibration; 0 is arbitrary",
        "build.seed",
        echo="random number seed set to: {}",
    ),
    Option("--w_length", whole(4), "the window of a nucleotide profile", echo="window length : {}"),
    *refused("--wgsc --wblosum --wgiven", None, "rows have position-based or equal weights"),
    *refused("--wid", REAL, "rows have position-based or equal weights"),
    *refused("--eclust", None, "use --eent, --enone or --eset"),
    *refused("--esigma --eid", REAL, "use --ere, --enone or --eset"),
    *refused("--pnone --plaplace", None, "profiles have the default priors"),
    *refused("--mx --mxfile --popen --pextend", TEXT, "--singlemx has the default scores"),
    *refused("--EmL --EmN --EvL --EvN --EfL --EfN --Eft", REAL, "the calibration is the default one"),
    *refused("--w_beta", REAL, "give --w_length"),
    *refused("--maxinsertlen", REAL, "every inserted residue counts"),
    *refused("--stall --mpi", None, "it is for MPI"),
)
_ALIGN = (
    _SAVE,
    Option("--mapali", FILE, "include the alignment that the profile was built from"),
    Option("--trim", None, "leave out the residues beyond the profile's ends", "align.trim"),
    *_alphabets("assert"),
    _format("--informat", "sequence"),
    Option(
        "--outformat",
        one_of("stockholm", "pfam", "a2m", "afa", "psiblast", "selex", "clustal"),
        "Stockholm (default), Pfam, A2M, afa, PSIBLAST, SELEX or Clustal",
    ),
)
_FETCH = (
    Option("-f", None, "the second argument is a file of keys"),
    _SAVE,
    Option("-O", None, "write to a file named as the key", excludes="-o -f"),
    Option("--index", None, "write HMMER's index, <hmmfile>.ssi", excludes="-f -o -O"),
)
_EMIT = (
    _SAVE,
    Option("-N", whole(1), "how many to draw from each profile", excludes="-c -C"),
    Option("-a", None, "write an alignment", excludes=_EMISSIONS),
    Option("-c", None, "write the consensus", excludes=_EMISSIONS),
    Option("-C", None, "write the consensus, by --minl and --minu", excludes=_EMISSIONS),
    Option("-p", None, "draw local matches amid random flanks"),
    Option("-L", whole(1), "the expected length of those flanks (400)", requires="-p"),
    Option("--local", None, "allow several local matches (default)", requires="-p"),
    Option("--minl", FRACTION, "write x or n under this probability", "consensus.min_known", requires="-C"),
    Option("--minu", FRACTION, "write lower case under this one", "consensus.min_upper", requires="-C"),
    Option("--seed", _SEED, "for the draws; 0 is arbitrary (default)"),
    *refused("--unilocal --glocal --uniglocal", None, "-p draws from the model that a search uses"),
)

_TOOLS = (
    Program("hmmbuild", "building", ("<hmmfile_out> <msafile>",), _BUILD),
    Program("hmmalign", "building", ("<hmmfile> <seqfile>",), _ALIGN),
    Program(
        "hmmfetch", "keeping", ("<hmmfile> <key>", "-f <hmmfile> <keyfile>", "--index <hmmfile>"), _FETCH
    ),
    Program(
        "hmmpress", "keeping", ("<hmmfile>",), (Option("-f", None, "replace pressed files", "press.force"),)
    ),
    Program("hmmemit", "keeping", ("<hmmfile>",), _EMIT),
    Program("hmmstat", "keeping", ("<hmmfile>",), ()),
)

# All of them

PROGRAMS = {program.name: program for program in (*_SEARCHES, *_TOOLS)}
