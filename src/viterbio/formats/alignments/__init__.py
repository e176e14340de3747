"""Files of multiple alignments. `files.py` tells the formats apart."""
