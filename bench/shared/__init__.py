"""A job on Redis: how it scales, and what it costs the server."""
