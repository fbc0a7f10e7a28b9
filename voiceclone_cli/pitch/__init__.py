"""The pitch of a sung take: its notes, and their correction."""
