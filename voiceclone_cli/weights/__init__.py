"""Finding, downloading and reading model files."""
