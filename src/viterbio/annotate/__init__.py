"""Ready tools that need no model from the user: thin layers on the engine."""

# The default comes first.
ISLAND_FORMATS = ("bed", "gff3")
STRUCTURE_FORMATS = ("fasta", "tsv", "bed", "gff3")
