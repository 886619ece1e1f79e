"""Sending one message to one channel. Values in and out; no store."""
