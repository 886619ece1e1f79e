"""Real faults, done to real processes. `python -m tests.benchmarks.faults --help` describes the long run."""
