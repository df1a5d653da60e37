"""Figures of the plain table and of pail's, printed in pairs and drawn as ratios."""

import math
from dataclasses import dataclass, field
from html import escape

WIDTH, ROW_HEIGHT, TOP = 900, 20, 56
LABELS_END, AXIS, PIXELS_PER_DECADE, MOST_DECADES = 330, 610, 70, 3
BETTER, WORSE, INK = "#1a7f5a", "#c2542d", "#24292f"


def text(x: float, y: float, content: str, anchor: str = "start", colour: str = INK) -> str:
    return (
        f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(content)}</text>'
    )


def bar(y: int, name: str, ratio: float) -> str:
    length = min(abs(math.log10(ratio)), MOST_DECADES) * PIXELS_PER_DECADE
    factor = max(ratio, 1 / ratio)
    label = f"{factor:.1f}×" if factor < 10 else f"{factor:,.0f}×"
    if ratio < 1:
        left, colour, figure = float(AXIS), BETTER, text(AXIS + length + 5, y, label)
    else:
        left, colour, figure = AXIS - length, WORSE, text(AXIS - length - 5, y, label, "end")
    shape = f'<rect x="{left:.0f}" y="{y - 11}" width="{length:.0f}" height="14" fill="{colour}"/>'
    return text(LABELS_END, y, name, "end") + shape + figure


@dataclass
class Chart:
    """Less is better, in every figure."""

    ratios: dict[str, float] = field(default_factory=dict)

    def add(self, name: str, unit: str, plain: float, pail: float) -> None:
        self.ratios[name] = pail / plain
        print(f"{name:<48}{plain:10.2f} plain {pail:10.2f} pail, in {unit}", flush=True)

    def svg(self) -> str:
        height = TOP + ROW_HEIGHT * len(self.ratios)
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"',
            ' font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            text(LABELS_END, 24, "On a logarithmic scale", "end"),
            text(AXIS - 10, 24, "← the plain table is better", "end", WORSE),
            text(AXIS + 10, 24, "pail is better →", "start", BETTER),
        ]
        for index, (name, ratio) in enumerate(self.ratios.items()):
            lines.append(bar(TOP + ROW_HEIGHT * index, name, ratio))
        lines.append(f'<path d="M{AXIS} 12V{height - 8}" stroke="{INK}"/></svg>\n')
        return "\n".join(lines)
