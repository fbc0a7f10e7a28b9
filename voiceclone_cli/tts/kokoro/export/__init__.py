"""Kokoro voices for other runtimes. Each gets the style in its own container, and the adapter."""
