"""The SVG chart of speed against code cache size."""

import itertools
import math
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT = 720, 420
LEFT, RIGHT, TOP, BOTTOM = 60, 690, 70, 350
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")
GRID_STEP = 0.25


@dataclass(frozen=True)
class Curve:
    name: str
    speeds: dict[int, float]  # By size in KB. A size at which the JVM failed is missing.


def _size_text(size_kb: int) -> str:
    return f"{size_kb // 1024} MB" if size_kb % 1024 == 0 else f"{size_kb} KB"


def _text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def draw(subject: str, sizes_kb: list[int], curves: list[Curve]) -> str:
    steps = math.ceil(max(speed for curve in curves for speed in curve.speeds.values()) / GRID_STEP)

    def x_of(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(size / sizes_kb[0], sizes_kb[-1] / sizes_kb[0])

    def y_of(speed: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * speed / (steps * GRID_STEP)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(LEFT, 22, f"Steady-state speed of {subject}; 1 is HotSpot 17 at {_size_text(sizes_kb[-1])}", "start"),
        _text((LEFT + RIGHT) / 2, HEIGHT - 22, "ReservedCodeCacheSize (a cross: the JVM did not start or finish)"),
    ]
    for speed in (step * GRID_STEP for step in range(steps + 1)):
        parts.append(f'<path d="M{LEFT} {y_of(speed):.1f}H{RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 16, y_of(speed) + 4, f"{speed:.2f}", "end"))
    parts += [_text(x_of(size), BOTTOM + 22, _size_text(size)) for size in sizes_kb]
    for index, (curve, colour) in enumerate(zip(curves, itertools.cycle(COLOURS))):
        parts.append(_text(LEFT + 120 * index, 46, f"\N{BLACK CIRCLE} {curve.name}", "start", colour))
        points = " ".join(f"{x_of(size):.1f},{y_of(speed):.1f}" for size, speed in sorted(curve.speeds.items()))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for size in sizes_kb:
            if size in curve.speeds:
                parts.append(f'<circle cx="{x_of(size):.1f}" cy="{y_of(curve.speeds[size]):.1f}" r="4" '
                             f'fill="{colour}"><title>{curve.speeds[size]:.3f}</title></circle>')
            else:
                parts.append(_text(x_of(size) + 10 * index - 15, BOTTOM + 4, "\N{MULTIPLICATION X}", colour=colour))
    return "\n".join(parts) + "\n</svg>\n"
