"""Files of labels. `reading.py` tells the formats apart."""
