"""The network that gives each word of a receipt its role."""
