"""The agent's tools over the Model Context Protocol. It imports nothing that can grant."""
