"""Measuring a recording: its pitch, its pace and its faults."""
