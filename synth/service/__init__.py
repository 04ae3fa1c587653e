"""The render service: its HTTP API, its queue and its client."""
