"""How code runs, whatever it computes: the vector type, the compiler and its cache, threads and clusters."""
