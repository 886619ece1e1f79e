"""Sending what waits in the outbox. A send that fails is retried, and never its run."""
