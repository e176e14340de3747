"""The loops of multiple alignment: arrays in, arrays out."""
