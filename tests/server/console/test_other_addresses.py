"""Segue behind nginx under a path prefix, and called from the page of another origin."""

import pytest
from playwright.sync_api import expect

from segue.audio.synthetic import synthetic_clip
from tests.harness.servers import Nginx, eventually, free_port
from tests.harness.service import Service, ok

CALL = """([url, options]) => fetch(url, options).then(
    (reply) => [reply.status, reply.headers.get("location")], () => "blocked")"""


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    port = free_port()
    locations = f"location /music/ {{ proxy_pass http://127.0.0.1:{port}; }}"
    locations += f"location /stripped/ {{ proxy_pass http://127.0.0.1:{port}/; }}"
    locations += "location = /app { default_type text/html; return 200 ''; }"
    with Nginx(locations) as nginx:
        env = {"SEGUE_PUBLIC_URL": f"{nginx.url}/music/"}
        env["SEGUE_CORS_ORIGINS"] = f"https://app.test, HTTP://LOCALHOST:{nginx.port}/"
        service = Service(tmp_path_factory.mktemp("proxied"), env, port=port)
        try:
            yield nginx, service.start()
        finally:
            service.kill()


def test_locations_and_playlist_links_keep_the_prefix(proxied):
    (nginx, service), clip = proxied, synthetic_clip(0, 0, seconds=1)
    app, public = service.client(service.key), f"{nginx.url}/music"
    upload = app.put(f"{public}/songs/a%2F1/audio", files={"file": clip})
    assert upload.headers["location"] == f"{public}/jobs/{ok(upload)['id']}"
    eventually(lambda: ok(app.get(upload.headers["location"]))["state"] == "succeeded")
    for base in (public, f"{nginx.url}/stripped", service.url):
        link = app.get(f"{base}/users/u/recommendations?format=m3u8").text.splitlines()[-1]
        assert link.startswith(f"{public}/songs/a%2F1/audio?")
        assert service.client().get(link).content == clip
    assert service.json("/openapi.json")["servers"] == [{"url": public}]


def test_the_console_and_the_reference_work_under_the_prefix(proxied, browser):
    nginx, service = proxied
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{nginx.url}/music/")
        page.get_by_label("API key").fill(service.key)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="API reference").and_(page.locator(".icon-button")).click()
        page.locator(".opblock-get [data-path='/keys/current']").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"scope": "admin"')


def test_only_a_named_origin_can_call_and_only_with_a_key(proxied, browser):
    nginx, service = proxied
    headers = {"Authorization": f"Bearer {service.key}", "Content-Type": "application/json"}
    rebuild = [f"{service.url}/rebuilds", {"method": "POST", "headers": headers, "body": "{}"}]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://localhost:{nginx.port}/app")
        status, location = page.evaluate(CALL, rebuild)
        assert (status, "/jobs/" in location) == (202, True)
        assert page.evaluate(CALL, [f"{service.url}/status", {}]) == [401, None]
        for as_console in ({"credentials": "include"}, {"headers": {"X-Segue-Console": "1"}}):
            assert page.evaluate(CALL, [f"{service.url}/healthz", as_console]) == "blocked"
        page.goto(f"{nginx.url}/app")
        assert page.evaluate(CALL, rebuild) == "blocked"
