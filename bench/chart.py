"""The chart of docs/performance.md, as SVG."""

from typing import Any
from xml.sax.saxutils import escape

SERIES = {"inframe": "#1f77b4", "PyTorch compiled": "#ff7f0e", "PyTorch eager": "#aaaaaa"}
WIDTH, LABELS, LONGEST_BAR, BAR, GAP, TOP = 760, 170, 500, 14, 14, 64


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, series: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{BAR - 2}" fill="{SERIES[series]}"/>'


def chart(rows: dict[str, dict[str, Any]], device: str) -> str:
    """A group of bars for each row of the section `networks`."""
    shapes = [text(16, 24, f"Milliseconds a frame on {device}. Each network has its own scale.", 'font-weight="bold"')]
    for index, series in enumerate(series for series in SERIES if any(series in row for row in rows.values())):
        shapes += [box(LABELS + 150 * index, 37, BAR, series), text(LABELS + 150 * index + 20, 47, series)]
    y = TOP
    for name, row in rows.items():
        times = {series: row[series] for series in SERIES if series in row}
        if not times:
            continue
        shapes.append(text(LABELS - 10, y + BAR * len(times) / 2 + 3, name, 'text-anchor="end"'))
        for series, milliseconds in times.items():
            width = LONGEST_BAR * milliseconds / max(times.values())
            shapes += [box(LABELS, y, width, series), text(LABELS + width + 6, y + 10, f"{milliseconds:.2f}")]
            y += BAR
        y += GAP
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'{opening} font-size="12">', background, *shapes, "</svg>\n"])
