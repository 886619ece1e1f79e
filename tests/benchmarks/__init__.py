"""`make bench`, or `python -m tests.benchmarks NAME...`. These print ratios from one run; none is a test."""
