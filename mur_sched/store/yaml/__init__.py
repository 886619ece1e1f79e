"""Reading YAML within limits, and changing it without disturbing the rest of the file."""
