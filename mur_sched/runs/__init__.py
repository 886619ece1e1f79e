"""The one path of every run: claim, gate, execute, judge, record."""
