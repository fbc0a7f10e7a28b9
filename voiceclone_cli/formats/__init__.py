"""Readers of other programs' files, which may be damaged or hostile."""
