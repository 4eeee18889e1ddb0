"""The panels as one SVG of bar charts, two abreast."""

from collections.abc import Iterator, Sequence
from html import escape

from .result import Panel

PANEL_WIDTH, LABEL_WIDTH, LONGEST_BAR = 500, 285, 150
ROW, MARGIN = 24, 20
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 }
.label { text-anchor: end }
rect { fill: #afb8c1 }
.ours rect { fill: #0969da }
.ours text { font-weight: 600 }
.paper { fill: #fff }
"""


def chart(panels: Sequence[Panel]) -> str:
    parts, top = [], MARGIN
    for first in range(0, len(panels), 2):
        pair = panels[first : first + 2]
        for column, panel in enumerate(pair):
            parts += [f'<g transform="translate({MARGIN + column * PANEL_WIDTH} {top})">', *_bars(panel), "</g>"]
        top += ROW * (2 + max(len(panel.bars) for panel in pair))
    width = 2 * PANEL_WIDTH + MARGIN
    size = f'width="{width}" height="{top}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {top}" role="img">',
            "<title>laneaudit beside its peers. Shorter bars are better.</title>",
            f'<style>{STYLE}</style><rect class="paper" {size} rx="6"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _bars(panel: Panel) -> Iterator[str]:
    yield f'<text class="title" y="14">{escape(panel.title)}</text>'
    for row, (label, value) in enumerate(panel.bars.items(), 1):
        length = LONGEST_BAR * value / max(panel.bars.values())
        kind = "ours" if label.startswith("laneaudit") else "peer"
        yield (
            f'<g class="{kind}" transform="translate({LABEL_WIDTH} {row * ROW + 6})">'
            f'<text class="label" x="-8" y="12">{escape(label)}</text><rect width="{length:.1f}" height="16" rx="2"/>'
            f'<text x="{length + 6:.1f}" y="12">{panel.unit.format(value)}</text></g>'
        )
