"""Numbers as people read them."""


def number(value: float) -> str:
    """The shortest text that reads back as this very float, so a printed rule is the rule."""
    return repr(float(value) + 0.0).removesuffix(".0")
