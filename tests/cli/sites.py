"""A scripted site to crawl."""
import hashlib

from scripted import Server, response

NOT_FOUND = response(b"", 404)


def links(*targets):
    return "".join(f'<a href="{target}">link</a>\n' for target in targets)


def document(text, kind="text/html"):
    """It has an entity tag, and answers 304 to it."""
    body = text.encode() if isinstance(text, str) else text
    etag = '"%s"' % hashlib.md5(body).hexdigest()
    headers = [f"ETag: {etag}".encode(), *([f"Content-Type: {kind}".encode()] if kind else [])]

    def reply(request):
        unchanged = request.headers.get("If-None-Match") == etag
        request.send(response(b"", 304, *headers) if unchanged else response(body, 200, *headers))
    return reply


def image():
    return document(b'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
                    "image/svg+xml")


class Site(Server):
    """Any target that was not given is missing."""

    def __init__(self, address="127.0.0.1"):
        super().__init__(address)
        self.default = NOT_FOUND

    def page(self, target, text="", kind="text/html"):
        return self.url(target, document(text, kind))

    def pages(self, *targets):
        for target in targets:
            self.page(target)

    def robots(self, text):
        self.page("/robots.txt", text, "text/plain")

    @property
    def fetched(self):
        """How often each target was asked for, robots.txt aside."""
        return {target: count for target, count in self.hits.items() if target != "/robots.txt"}

    def once(self, *targets):
        return self.fetched == dict.fromkeys(targets, 1)

    def skips(self, run):
        return {line["url"].removeprefix(self.origin): line["skipped"]
                for line in run.report if line["skipped"]}
