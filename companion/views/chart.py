"""What every chart shares: colour-blind safe colours, a caption, and alt text."""

import base64
import io
import textwrap
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's palette
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")


def canvas(width: float = 8, height: float = 4, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """A figure and its axes. It is always on white, so that it reads in a dark theme too."""
    figure = Figure(figsize=(width, height), facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    axes = figure.subplots(1, columns, **options)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.set_axisbelow(True)
    return figure, axes


@dataclass(repr=False)
class Chart:
    """Shows itself in a notebook. `alt` says in words what the picture shows, figures included."""

    figure: Figure
    alt: str
    caption: str  # the model, how many runs, and whether they were recorded or live

    def __post_init__(self) -> None:
        lines = textwrap.fill(self.caption, int(self.figure.get_figwidth() * 14))
        self.figure.supxlabel(lines, x=0.01, ha="left", fontsize=9, color="#444444", parse_math=False)

    def png(self) -> bytes:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
        return image.getvalue()

    def __repr__(self) -> str:
        return f"{self.alt} {self.caption}"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        data = {"image/png": base64.b64encode(self.png()).decode(), "text/plain": repr(self)}
        return data, {"image/png": {"alt": self.alt}}
