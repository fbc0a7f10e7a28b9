"""Settings, and the manifests of the models."""
