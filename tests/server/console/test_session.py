import pytest
from playwright.sync_api import Error, expect

from segue.http.sessions import SESSION_COOKIE, SESSION_HEADER
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal

FROM_CONSOLE = {SESSION_HEADER: "1"}


def test_signing_in_and_out_by_keyboard(service, visit):
    visitor = visit(key=None)
    visitor.expects(401)
    page = visitor.page
    page.goto("/#/songs")
    expect(page.get_by_text("admin.key")).to_be_visible()
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("not the key\n")
    expect(page.get_by_role("alert")).to_contain_text("unknown or was revoked")

    page.get_by_label("API key").fill(f" {service.key} ")
    page.locator("form").evaluate("(form) => { form.requestSubmit(); form.requestSubmit() }")
    expect(page.get_by_text("No songs yet")).to_be_visible()
    assert page.locator(".frame").count() == 1
    assert visitor.requests.count(f"{service.url}/console/session") == 4
    [cookie] = visitor.context.cookies()
    assert (cookie["name"], cookie["httpOnly"], cookie["sameSite"]) == (SESSION_COOKIE, True, "Strict")
    kept = page.evaluate("JSON.stringify([document.cookie, localStorage, sessionStorage, location])")
    assert service.key not in cookie["value"] + kept + page.content()

    visitor.button("Sign out").press("Enter")
    expect(page.get_by_label("API key")).to_be_visible()
    assert visitor.context.cookies() == []


def test_back_after_signing_out_shows_no_key(visit):
    visitor = visit()
    page = visitor.open("keys")
    visitor.button("Make key").click()
    expect(page.get_by_label("New key", exact=True)).to_be_visible()
    for link in ("/docs", "/#/songs"):
        with page.expect_navigation():
            page.evaluate("(link) => { location.href = link }", link)
    visitor.button("Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()

    page.evaluate("history.go(-2)")
    # Playwright loses track of a page that comes out of the cache, so ask the browser itself.
    browser = visitor.context.new_cdp_session(page)
    question = "location.hash === '#/keys' && document.querySelector('h1') && document.body.innerText"
    text = eventually(
        lambda: browser.send("Runtime.evaluate", {"expression": question})["result"].get("value"),
        ignore=Error,
    )
    assert "Sign in" in text
    assert "Copy this key" not in text


def test_a_copy_of_the_cookie_ends_with_its_session_alone(service):
    def sign_in():
        reply = service.client().post("/console/session", json={"key": service.key}, headers=FROM_CONSOLE)
        return FROM_CONSOLE | {"Cookie": f"{SESSION_COOKIE}={reply.cookies[SESSION_COOKIE]}"}

    copied, elsewhere = sign_in(), sign_in()
    ok(service.client().get("/keys", headers=copied))
    ok(service.client().delete("/console/session", headers=copied))
    assert "session has ended" in refusal(service.client().get("/keys", headers=copied), 401)
    ok(service.client().get("/keys", headers=elsewhere))


def test_revoking_a_key_ends_its_session(service, visit):
    made = ok(service.post("/keys", json={"scope": "read"}))
    visitor = visit(made["key"])
    visitor.expects(401)
    page = visitor.open("songs")
    ok(service.delete(f"/keys/{made['id']}"))
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_another_site_cannot_act_with_the_cookie(service, visit, host):
    """Browsers count another port as the same site and send the cookie, so SameSite alone would not do."""
    host.answers |= dict.fromkeys(("/", "/favicon.ico"), (200, {"Content-Type": "text/html"}))
    visitor = visit()
    visitor.origins.append(host.url)
    visitor.expects(403, "CORS", "ERR_FAILED")
    before, page = visitor.context.cookies(), visitor.page
    page.goto(host.url)
    post = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include', body})"
    attempts = {"/keys": '{"scope": "admin"}', "/console/session": f'{{"key": "{service.key}"}}'}
    for path, body in attempts.items():
        with page.expect_response(service.url + path) as seen:
            page.evaluate(
                f"(given) => ({post})(given).catch(() => null).then(() => null)", [service.url + path, body]
            )
        assert seen.value.status == 403
    with_header = """([url, headers]) =>
        fetch(url, {method: 'POST', credentials: 'include', headers, body: '{}'}).catch(() => 'blocked')"""
    assert page.evaluate(with_header, [service.url + "/keys", FROM_CONSOLE]) == "blocked"
    assert service.items("/keys") == []
    assert visitor.context.cookies() == before


def test_signing_out_needs_the_consoles_header(service):
    assert SESSION_HEADER in refusal(service.client().delete("/console/session"), 403)


@pytest.mark.parametrize(("origin", "secure"), [("https://segue.test", True), ("http://segue.test", False)])
def test_the_cookie_is_secure_when_the_browser_uses_https(service, origin, secure):
    headers = FROM_CONSOLE | {"Origin": origin}
    reply = service.client().post("/console/session", json={"key": service.key}, headers=headers)
    assert ("; Secure" in reply.headers["set-cookie"]) == secure


def test_a_cookie_that_segue_did_not_make_is_signed_out(service):
    reply = service.client().get("/console/session", headers={"Cookie": f"{SESSION_COOKIE}={service.key}"})
    assert ok(reply) is None


@pytest.mark.parametrize(
    "path", ["/console/static/..%2Froutes.py", "/console/static/views", "/console/nothing"]
)
def test_only_the_consoles_files_are_served(service, path):
    refusal(service.client().get(path), 404)
