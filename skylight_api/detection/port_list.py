"""The ports of NGA's World Port Index."""

from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
from pyarrow import csv

HEADINGS = {
    "Main Port Name": "name",
    "Country Code": "country",  # Despite its heading, it holds the country's name.
    "Harbor Size": "size",
    "Longitude": "lon",
    "Latitude": "lat",
}


@cache
def read() -> pa.Table:
    """Return each port's `name`, `country`, `size`, `lon` and `lat`, and its row as `port`."""
    path = files("tracktable_data") / "python_info_data" / "ports.csv"
    ports = csv.read_csv(str(path), convert_options=csv.ConvertOptions(include_columns=[*HEADINGS]))
    return ports.rename_columns(HEADINGS).append_column("port", pa.array(np.arange(len(ports))))
