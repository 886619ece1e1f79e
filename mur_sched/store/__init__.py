"""The files and the database of a home. The only YAML and SQL."""
