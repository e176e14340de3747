"""Ready tools that need no model from the user: thin layers on the engine."""
