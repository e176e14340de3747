"""One module a file format. Writers yield chunks of bytes, which `output.write_file` puts in a file."""
