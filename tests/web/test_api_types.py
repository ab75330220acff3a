"""The page's idea of the two APIs has not drifted from the servers'."""

from scripts import web_types


def test_the_generated_types_are_current():
    for path, text in web_types.files().items():
        assert path.read_text() == text, f"{path} is out of date: run `make generate`"
