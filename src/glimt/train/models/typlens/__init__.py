"""TypLens's own network, as a size of the formula model."""
