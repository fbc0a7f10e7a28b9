"""Kokoro 82M."""
