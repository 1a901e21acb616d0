"""One person's browser, which notes everything that a page should never do."""

import re

from playwright.sync_api import expect

from segue.http.sessions import SESSION_HEADER

PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 90_000
TITLES = "ol.songs .title"

expect.set_options(timeout=PATIENCE_MS)


class Visitor:
    def __init__(self, browser, service, key, **options):
        self.origins = [service.url]
        self.context = browser.new_context(base_url=service.url, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        if key:
            reply = self.context.request.post(
                "/console/session", data={"key": key}, headers={SESSION_HEADER: "1"}
            )
            assert reply.ok, reply.text()
        self.page = self.context.new_page()
        self.errors, self.requests, self.expected = [], [], []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, address):
        """Go to a view, such as `songs/s1`, and wait until all its parts have loaded."""
        self.page.goto(f"/#/{address}")
        # By the next frame, a change of fragment has been handled.
        self.page.evaluate("new Promise(requestAnimationFrame)")
        expect(self.page.locator(".frame h1")).to_be_visible()
        expect(self.page.locator(".waiting")).to_have_count(0)
        return self.page

    def expects(self, *errors):
        """Chromium logs each refused request as an error: name those that the test provokes."""
        self.expected += [f"status of {error}" if isinstance(error, int) else error for error in errors]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def answer(self, name):
        """Press the open dialog's button whose name holds this."""
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()

    def drop(self, zone, *files):
        """Each file is a name, and its text or bytes."""
        payloads = [
            {
                "name": name,
                "mimeType": "application/octet-stream",
                "buffer": data if isinstance(data, bytes) else data.encode(),
            }
            for name, data in files
        ]
        self.page.get_by_label(zone).set_input_files(payloads)

    def leave(self):
        self.context.close()
        assert [error for error in self.errors if not any(text in error for text in self.expected)] == []
        own = "|".join(map(re.escape, self.origins))
        assert [url for url in self.requests if not re.match(f"(blob:)?({own})/", url)] == []
