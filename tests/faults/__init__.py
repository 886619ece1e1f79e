"""Real faults, done to real processes. `python -m tests.faults --help` describes the long run."""
