"""Files of sequences. `reading.py` tells the formats apart."""
