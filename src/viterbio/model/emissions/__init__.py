"""What states emit: one family a file. `family.py` says what a family must do."""
