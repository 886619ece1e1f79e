"""A module for each subject. Only the one whose command was typed is imported, which keeps start-up quick."""
