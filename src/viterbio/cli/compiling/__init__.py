"""Compiling ahead of time, by running the commands on small inputs."""
