"""Files of numbers along a genome."""
