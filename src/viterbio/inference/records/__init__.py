"""The algorithms applied to named records, as streams that the writers take."""
