"""One folder for each network that glimt can train."""
