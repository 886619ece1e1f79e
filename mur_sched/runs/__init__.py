"""What a transaction does to runs: claim, start, record, give up and prune."""
