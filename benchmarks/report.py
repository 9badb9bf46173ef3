"""The table and the chart."""

import dataclasses
from pathlib import Path


@dataclasses.dataclass
class Row:
    """Times are seconds."""

    name: str
    description: str
    floor: float | None
    ours: float
    dynamic: float | None
    peers: dict[str, float]

    @property
    def speedup(self) -> float:
        return min(self.peers.values(), default=float("nan")) / self.ours


def spell(seconds: float | None) -> str:
    return "-" if not seconds else f"{seconds * 1e6:,.{1 if seconds < 1e-4 else 0}f}"


def format_header(peers: list[str]) -> str:
    columns = ["Floor", "TensorX", "Dynamic", *peers, "Best peer / TensorX"]
    return f"| | Work | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}"


def format_row(row: Row, peers: list[str]) -> str:
    times = [row.floor, row.ours, row.dynamic, *map(row.peers.get, peers)]
    cells = [row.name, row.description, *map(spell, times), f"{row.speedup:,.2f}"]
    return f"| {' | '.join(cells)} |"


def draw_chart(rows: list[Row], title: str, path: Path) -> None:
    from matplotlib import rcParams, ticker
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(8, 1 + 0.2 * len(rows)), layout="constrained")
    axes = figure.subplots()
    speedups = [row.speedup for row in rows]
    bars = axes.barh(
        [f"{row.name} {row.description}" for row in rows],
        [speedup - 1 for speedup in speedups],
        left=1,
        color=["#2b7bba" if speedup >= 1 else "#c8553d" for speedup in speedups],
    )
    axes.bar_label(bars, [f"{speedup:,.2f}" for speedup in speedups], padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", title=title, xlabel="the best peer's time over TensorX's")
    axes.set_xlim(min(1, *speedups) / 1.5, max(1, *speedups) * 2)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    axes.tick_params(labelsize=8)
    figure.savefig(path, metadata={"Date": None})
