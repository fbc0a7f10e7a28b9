"""Finding, downloading and verifying models."""
