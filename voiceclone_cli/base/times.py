"""Lengths of time, as messages give them."""


def rounded_time(seconds: float) -> str:
    """Such as "2 h 05 min", "12 min" or "40 s"."""
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours} h {minutes:02} min"
    return f"{minutes} min" if seconds >= 90 else f"{round(seconds)} s"
