"""Training and export: the only part of glimt that imports torch."""
