"""Files of genes and splice sites."""
