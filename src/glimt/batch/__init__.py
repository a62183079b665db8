"""Many inputs through one reader: what the command, the server and Ray share."""
