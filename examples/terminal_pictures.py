"""Draws square grey images in a terminal, two pixels to a character."""

import shutil

from fashion_mnist import SIDE, Bytes

_GAP = "  "
# The 256-colour palette ends with 24 greys, from black to white.
_FIRST_GREY, _GREYS = 232, 24


def _lines(image: Bytes) -> list[str]:
    greys = (_FIRST_GREY + image.astype(int) * _GREYS // 256).reshape(SIDE // 2, 2, SIDE)
    return ["".join(f"\x1b[38;5;{upper};48;5;{lower}m\N{UPPER HALF BLOCK}" for upper, lower in zip(*pair)) + "\x1b[0m"
            for pair in greys]


def side_by_side(pictures: list[tuple[str, Bytes]]) -> str:
    """As many of the captioned images as fit across the terminal."""
    fitting = max(2, (shutil.get_terminal_size().columns + len(_GAP)) // (SIDE + len(_GAP)))
    columns = [[*_lines(image), caption.ljust(SIDE)] for caption, image in pictures[:fitting]]
    return "\n".join(_GAP.join(parts) for parts in zip(*columns))
