"""Recordings, mels and f0 tracks, as files."""
