"""The instructions that are sent with uploaded files, and the limits on an upload."""

from skylight_api.queries import Body
from skylight_api.reading.contents import Labels, Options

MAX_UPLOAD_BYTES = 1 << 30
MAX_UPLOAD_FILES = 500
MAX_UNPACKED_BYTES = 8 << 30


class Instructions(Body):
    options: Options = Options()
    """How to read the files."""
    labels: Labels = Labels()
    """What results say of them."""
