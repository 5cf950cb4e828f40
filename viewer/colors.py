"""Each seat's colour, the same on both screens."""

import colorsys

_FIRST = ("#5ab8ff", "#ff8a5c", "#b794ff", "#4fd8b0", "#ffd25a", "#ff7eb6", "#a4dd5a", "#6fe3f2", "#e0b48c", "#8f9dff")


def seat_color(index: int) -> str:
    if index < len(_FIRST):
        return _FIRST[index]
    hue, lightness = index * 0.618034 % 1, (0.7, 0.76, 0.82)[index % 3]  # the golden ratio keeps neighbours apart
    return "#" + "".join(f"{round(part * 255):02x}" for part in colorsys.hls_to_rgb(hue, lightness, 0.75))
