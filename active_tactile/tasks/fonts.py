"""Fonts for users' names, of which matplotlib's own lacks many scripts."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from active_tactile.errors import InputError

_USUAL = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """Installed families that have all the characters between them."""
    return list(dict.fromkeys([_USUAL, *(_family(one) for one in text if one.isprintable())]))


@cache
def _family(character: str) -> str:
    fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    fonts.sort(key=lambda f: (f.name != _USUAL, "Sans" not in f.name, f.weight != 400))
    for font in fonts:
        # The last resort has a box for every character.
        if "Last Resort" not in font.name and FT2Font(font.fname).get_char_index(ord(character)):
            return font.name
    raise InputError(
        f"no font that matplotlib knows has {character!r}; install one, such as fonts-noto, and "
        "delete matplotlib's cache, or export to .dot"
    )
