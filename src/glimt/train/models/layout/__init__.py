"""The layout network."""
