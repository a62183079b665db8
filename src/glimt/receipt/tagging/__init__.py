"""Gives each word of a receipt its role, from its text, its shape and its place."""
