"""Writes a report without a broker, and reads one without a browser."""

import json
from datetime import UTC, datetime
from html.parser import HTMLParser

from mothership.broker.report import rendering
from mothership.numerals import USUAL


def write_report(folder, story, language="en"):
    """Return the HTML of the story's runs."""
    (folder / "events").write_text("".join(f"{json.dumps(e)}\n" for e in story.events))
    now = datetime.now(UTC)
    conversation = {"id": "1", "title": "T", "agent": "shippy", "created_at": now}
    context = {"conversation": conversation, "models": [], "now": now, "cited_pictures": set()}
    context |= {"base": "https://agents.test/", "language": language, "numerals": USUAL[language]}
    rendering.write(folder / "events", {}, context, folder / "report")
    return (folder / "report").read_text().partition("<section>")[2]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    @property
    def addresses(self):
        return [about["href"] for _, about in self.tags if "href" in about]
