"""Runners: what gives the agent its turn."""
