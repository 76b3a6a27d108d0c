def clock(seconds: int) -> str:
    """A duration as minutes and seconds."""
    return f"{seconds // 60}:{seconds % 60}"
