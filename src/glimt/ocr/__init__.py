"""Lines of text in a picture: detection and recognition."""
