"""The service: the same four steps on Celery, an HTTP API, its page and its commands."""
