"""The recursions of profile search: arrays in, arrays out."""
