"""Where strain comes from, which seconds of it are usable, and how it is cut into chunks."""
