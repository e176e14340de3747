"""Pictures of models and of the tools' results. They need the `plot` extra."""
