"""The search of unlabelled data for a start from which training finds the model."""
