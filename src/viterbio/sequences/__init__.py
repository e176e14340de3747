"""Alphabets, records, labellings, alignments, gaps and the genetic code: data with no model and no file."""
