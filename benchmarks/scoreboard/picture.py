"""Draws two of the report's charts, HR@10 by item frequency and against the popularity penalty, as
one SVG. It has a white card of its own, so it reads on a light or a dark page."""

import math
from dataclasses import dataclass
from html import escape

from scoreboard.blocks import absent, chosen_rows
from scoreboard.files import HR, Record, Refusal, Store

WIDTH, HEIGHT, TOP, BOTTOM = 900, 390, 104, 326
COLOURS = ["#1f6fc4", "#d9640f", "#13906b", "#9447b8", "#cc3366", "#1296b0"]
GREYS = ["#77818f", "#b4bcc7"]
STYLE = (
    'text{font:12px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#5a6575}'
    ".title{font-size:14px;font-weight:600;fill:#1b2330}.name{font-size:13px;fill:#1b2330}"
    ".small{font-size:10.5px}"
)


@dataclass
class Axis:
    """Round ticks that hold some values, laid from pixel `start` to pixel `end`."""

    ticks: list[float]
    start: float
    end: float

    @staticmethod
    def fit(values: list[float], start: float, end: float) -> "Axis":
        low, high = min(values), max(max(values), min(values) + 1e-3)
        power = 10 ** math.floor(math.log10((high - low) / 6))
        step = next(power * m for m in (1, 2, 5, 10) if power * m >= (high - low) / 6)
        span = range(math.floor(low / step), math.ceil(high / step) + 1)
        return Axis([round(step * index, 9) for index in span], start, end)

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def frame(y: Axis, left: float, right: float, title: str, x_title: str) -> list[str]:
    parts = [
        text(left - 36, TOP - 20, title, style="title"),
        text((left + right) / 2, HEIGHT - 16, x_title, "middle"),
    ]
    for tick in y.ticks:
        parts.append(line([(left, y.place(tick)), (right, y.place(tick))], "#e4e8ee"))
        parts.append(text(left - 7, y.place(tick) + 4, f"{tick:g}", "end"))
    return parts


def slices_panel(table: Record, rows: dict[str, Record], left: float, right: float) -> list[str]:
    shown = [
        (index, one)
        for index, one in enumerate(table["slices"])
        if one["group"] == "item_frequency" and one["n"]
    ]
    tops = [row[HR][i][3] or row[HR][i][0] for row in rows.values() for i, _ in shown]
    y = Axis.fit([0, *tops], BOTTOM, TOP)
    title = "HR@10 by how often the target was seen in training"
    parts = frame(y, left, right, title, "the target's training events, rarest first")
    room = (right - left) / len(shown)
    bar = 0.8 * room / len(rows)
    for place, (index, one) in enumerate(shown):
        bounds = f"{one['min']}+" if one["max"] is None else f"{one['min']} to {one['max']}"
        parts.append(text(left + (place + 0.5) * room, BOTTOM + 18, bounds, "middle"))
        for order, (colour, row) in enumerate(rows.items()):
            mean, _, low, high = row[HR][index]
            x = left + (place + 0.1) * room + order * bar
            size = f'width="{bar - 2:.1f}" height="{BOTTOM - y.place(mean):.1f}"'
            parts.append(f'<rect x="{x + 1:.1f}" y="{y.place(mean)}" {size} fill="{colour}"/>')
            if low is not None:
                parts.append(line([(x + bar / 2, y.place(end)) for end in (low, high)], "#1b2330"))
    return parts


def penalty_panel(curves: dict[str, list[list[float]]], left: float, right: float) -> list[str]:
    points = [point for curve in curves.values() for point in curve]
    x = Axis.fit([point[1] for point in points], left, right)
    y = Axis.fit([point[2] for point in points], BOTTOM, TOP)
    title = "HR@10 on the rarest items, as the penalty A rises"
    parts = frame(y, left, right, title, "overall HR@10")
    parts += [text(x.place(tick), BOTTOM + 18, f"{tick:g}", "middle") for tick in x.ticks]
    for colour, curve in curves.items():
        dots = [(x.place(point[1]), y.place(point[2])) for point in curve]
        parts.append(line(dots, colour, 1.8))
        parts += [f'<circle cx="{cx}" cy="{cy}" r="3.2" fill="{colour}"/>' for cx, cy in dots]
    named = (math.inf, math.inf)
    for penalty, overall, rarest, *_ in max(curves.values(), key=lambda curve: curve[0][1]):
        dot = x.place(overall), y.place(rarest)
        if abs(dot[0] - named[0]) > 40 or abs(dot[1] - named[1]) > 12:
            parts.append(text(dot[0] + 6, dot[1] - 5, f"A={penalty:g}", style="small"))
            named = dot
    return parts


def draw(store: Store, name: str, names: list[str], title: str | None) -> str:
    table = store.table(name)
    if not table:
        raise Refusal(f"{store.table_path(name)} is not there; `collect` writes it")
    if lacking := absent(table, tuple(names)):
        raise Refusal(f"{store.table_path(name)} has no row {', '.join(lacking)}")
    colours, greys = iter(COLOURS), iter(GREYS)
    rows = {
        next(colours if row["seeds"] else greys, ""): row
        for row in chosen_rows(table, tuple(names))
    }
    if "" in rows:
        raise Refusal(f"a picture has room for {len(COLOURS)} models and {len(GREYS)} baselines")

    title = (title or table["label"]) + " (synthetic)" * table["synthetic"]
    note = "Test targets. Whiskers are 95% intervals; a curve is one seed."
    parts = [text(24, 30, title, style="title"), text(WIDTH - 24, 30, note, "end")]
    x = 24.0
    for colour, row in rows.items():
        parts.append(f'<rect x="{x:.1f}" y="43" width="11" height="11" rx="2" fill="{colour}"/>')
        parts.append(text(x + 16, 53, row["label"], style="name"))
        x += 40 + 7 * len(row["label"])
    curves = {
        colour: row["sweep"]["test"]
        for colour, row in rows.items()
        if row["sweep"] and row["sweep"]["test"][0][2] is not None  # The rarest slice may be empty.
    }
    parts += slices_panel(table, rows, 60, 440 if curves else WIDTH - 24)
    parts += penalty_panel(curves, 520, WIDTH - 48) if curves else []
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'width="{WIDTH}" height="{HEIGHT}" role="img">',
            f"<title>{escape(title)}: HR@10 on rare and common items</title><style>{STYLE}</style>",
            f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{HEIGHT - 1}" rx="8" fill="#fff" '
            'stroke="#dde2e9"/>',
            *parts,
            "</svg>\n",
        ]
    )
