"""Files of numbers along a genome."""

TRACK_FORMATS = ("tsv", "bedgraph", "bigwig")  # The default comes first.
