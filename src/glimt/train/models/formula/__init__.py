"""Training the formula network."""
