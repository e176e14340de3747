"""How the algorithms of `inference` run: batches, windows, tables and the repair of cuts."""
