"""The clock loop and the outbox."""
