"""OpenAI's speech API over HTTP."""
