"""Plots the tracks. The axes are in km from their centre, to keep the location secret."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from .measuring import Measures, on_plane


def plot(animals: Mapping[str, Measures], title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots()
    points = iter(on_plane([fix for animal in animals.values() for fix in animal.track]))
    lines = []
    for animal in animals.values():
        east, north = zip(*islice(points, len(animal.track)), strict=True)
        lines += axes.plot(east, north, marker=".", markersize=4, linewidth=0.7)
        axes.plot(east[-1], north[-1], marker="s", color=lines[-1].get_color())
    axes.set(xlabel="km east", ylabel="km north")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(f"{title} (a square is the last fix)", parse_math=False)
    for label in figure.legend(lines, list(animals), loc="outside right upper").get_texts():
        label.set_parse_math(False)
    figure.savefig(path, format="png", dpi=110)
