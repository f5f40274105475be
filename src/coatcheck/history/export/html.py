"""A session as one HTML file, which runs no script and loads nothing."""

from collections.abc import Iterator

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt

from coatcheck.history.export import layout
from coatcheck.history.reader import SessionReader


def render(reader: SessionReader) -> Iterator[str]:
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return templates.get_template("session.html").generate(
        title=reader.session.title or "Untitled session",
        chapters=layout.chapters(reader),
        markdown=markdown.render,
    )
