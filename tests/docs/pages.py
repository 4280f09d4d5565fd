"""The manual's pages, taken apart as far as the tests need."""
import pathlib
import re

ROOT = pathlib.Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, str(path.relative_to(ROOT)), path.read_text()
        self.prose = FENCE.sub("", self.text)

    def blocks(self, *languages):
        return [code for language, code in FENCE.findall(self.text) if language in languages]

    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", self.prose))

    def anchors(self):
        """As GitHub makes them: a heading that comes again gets a number."""
        titles = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                  for title in re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)]
        return {title + (f"-{titles[:n].count(title)}" if title in titles[:n] else "")
                for n, title in enumerate(titles)}

    def spans(self):
        """Each piece of inline code, with the heading of its column if it is in a table."""
        for paragraph in self.prose.split("\n\n"):
            cells = [("", paragraph)]
            if paragraph.startswith("|"):
                rows = [re.split(r"(?<!\\)\|", row) for row in paragraph.strip().splitlines()]
                cells = [pair for row in rows for pair in zip(rows[0], row)]
            for heading, cell in cells:
                for code in re.findall(r"`([^`]+)`", cell):
                    yield heading.strip(), " ".join(code.split())


WRITTEN = [Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
GENERATED = [Page(path) for path in sorted(ROOT.glob("docs/api/*.md"))]


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
