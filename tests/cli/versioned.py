"""A scripted file that has validators and serves ranges, as an honest server or a faulty one."""
import random

from scripted import head

DATE = "Tue, 03 Mar 2020 10:20:30 GMT"
DATE_IN_SECONDS = 1583230830
LATER_DATE = "Wed, 04 Mar 2020 10:20:30 GMT"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


class Versioned:
    """Each of `cuts` ends one response early, after that many bytes of its body; a callable `stop`
    replaces the hang-up. `answers` has the status and the first byte of each response."""

    def __init__(self, body, etag='"1"', date=DATE, cuts=(), headers=()):
        self.body, self.etag, self.date, self.cuts = body, etag, date, list(cuts)
        self.headers, self.answers, self.stop = list(headers), [], None
        self.heeds_range = self.heeds_if_range = True

    def change(self, body, etag='"2"', date=LATER_DATE):
        self.body, self.etag, self.date = body, self.etag and etag, self.date and date

    def is_unchanged(self, asked):
        if "If-None-Match" in asked:
            return asked["If-None-Match"] == self.etag
        return self.date and asked.get("If-Modified-Since") == self.date

    def start_of(self, asked):
        fresh = asked.get("If-Range", "") in (self.etag, self.date) or not self.heeds_if_range
        if "Range" in asked and self.heeds_range and fresh:
            return int(asked["Range"].removeprefix("bytes=").removesuffix("-"))
        return 0

    def content_range(self, start):
        return f"bytes {start}-{len(self.body) - 1}/{len(self.body)}"

    def __call__(self, request):
        fields = {"ETag": self.etag, "Last-Modified": self.date}
        start = self.start_of(request.headers)
        status = 304 if self.is_unchanged(request.headers) else 206 if start else 200
        if start and start >= len(self.body):
            status = 416
        if status == 206:
            fields["Content-Range"] = self.content_range(start)
        self.answers.append((status, start))
        rest = self.body[start:] if status < 300 else b""
        lines = [f"{name}: {value}".encode() for name, value in fields.items() if value]
        request.send(head(len(rest), status, *lines, *self.headers))
        if not self.cuts or not rest:
            request.send(rest)
            return
        request.send(rest[:self.cuts.pop(0)])
        if self.stop:
            self.stop(request)
        else:
            request.hang_up()
