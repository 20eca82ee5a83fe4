"""Plan time against files, as SVG with two logarithmic axes."""

import math
from html import escape

# For each line's name, milliseconds by number of files.
Curves = dict[str, dict[int, float]]

WIDTH, HEIGHT = 820, 420
LEFT, RIGHT, TOP, BOTTOM = 80, 570, 40, 370
COLOURS = ("#0072b2", "#56b4e9", "#d55e00", "#009e73", "#777777")


def render_plot(curves: Curves) -> str:
    """A time that is not above zero, as a difference of two noisy times can be, has no point."""
    lines = {name: sorted(point for point in curve.items() if point[1] > 0) for name, curve in curves.items()}
    across = _decades([files for line in lines.values() for files, _ in line])
    up = _decades([time for line in lines.values() for _, time in line])

    def x(files: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log10(files) - across[0]) / (len(across) - 1), 1)

    def y(time: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (math.log10(time) - up[0]) / (len(up) - 1), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif"'
        ' font-size="12">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        _text(LEFT, TOP - 16, "start", "Median time of a warm plan that selects one file"),
        _text((LEFT + RIGHT) / 2, BOTTOM + 38, "middle", "files in the table"),
    ]
    for files in (10**power for power in across):
        parts.append(f'<path d="M{x(files)} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(_text(x(files), BOTTOM + 18, "middle", f"{files:,}"))
    for time in (10.0**power for power in up):
        parts.append(f'<path d="M{LEFT} {y(time)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 8, y(time) + 4, "end", f"{time:,g} ms"))
    for index, (name, line) in enumerate(lines.items()):
        colour, legend = COLOURS[index % len(COLOURS)], TOP + 10 + 22 * index
        points = " ".join(f"{x(files)},{y(time)}" for files, time in line)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x(files)}" cy="{y(time)}" r="3" fill="{colour}"/>' for files, time in line]
        parts.append(f'<path d="M{RIGHT + 16} {legend}h20" stroke="{colour}" stroke-width="3"/>')
        parts.append(_text(RIGHT + 42, legend + 4, "start", name))
    return "\n".join([*parts, "</svg>\n"])


def _decades(values: list[float]) -> range:
    low = math.floor(math.log10(min(values)))
    return range(low, max(math.ceil(math.log10(max(values))), low + 1) + 1)


def _text(x: float, y: float, anchor: str, content: str) -> str:
    return f'<text x="{x}" y="{y:g}" text-anchor="{anchor}">{escape(content)}</text>'
