"""Doing one job: processes, scripts and runners. Values in and out; no store."""
