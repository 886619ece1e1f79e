"""Bringing the database in step with the files: the profile, proposals and signals."""
