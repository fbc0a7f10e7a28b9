"""The text rules that all models share."""
