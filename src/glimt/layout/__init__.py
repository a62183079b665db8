"""Which ink is prose, math, a figure or clutter, and which way the text runs."""
