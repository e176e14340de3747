"""The steps from an alignment to a calibrated profile, in the way of HMMER 3.4, one to a file."""
