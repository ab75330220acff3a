"""What Shippy's agent.yaml puts into its sandbox."""

import pytest

pytestmark = pytest.mark.also_as_root

# matplotlib prints this from a timer, whenever its first import takes over five seconds.
SLOW_START = "Matplotlib is building the font cache; this may take a moment.\n"
ANALYSIS = b"""\
from zoneinfo import ZoneInfo

import matplotlib.pyplot as plt
import pandas as pd
import shapely

times = pd.date_range("2024-01-01", periods=3, tz="UTC").tz_convert(ZoneInfo("America/Panama"))
points = pd.DataFrame({"x": [0.5, 1.5, 2.5], "y": 1.0}, index=times)
inside = points[shapely.contains_xy(shapely.box(0, 0, 2, 2), points.x, points.y)]
inside.plot(title="Panam\\N{LATIN SMALL LETTER A WITH ACUTE}")
plt.savefig("chart.png")
print(len(inside), inside.index[0].hour)
"""


async def test_pandas_shapely_and_matplotlib_work_without_a_warning(talk):
    await talk.client.write_file(talk.id, "analysis.py", ANALYSIS)
    assert (await talk.output("python analysis.py")).removeprefix(SLOW_START) == "2 19\n"
    assert (await talk.client.read_file(talk.id, "chart.png")).startswith(b"\x89PNG")


async def test_the_agents_command_is_on_the_path_and_no_file_shadows_its_imports(talk):
    await talk.output("mkdir skylight_cli; touch httpx.py skylight_cli/__{init,main}__.py")
    assert await talk.output("command -v skylight") == "/agent/bin/skylight\n"
    assert (await talk.output("PYTHONPATH=. skylight --help")).startswith("usage: skylight")
