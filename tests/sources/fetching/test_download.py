"""One download, in this process, from servers on loopback."""

import io
import itertools
import socket
import ssl
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from segue.sources.fetching import download as downloading
from segue.sources.fetching import pacing
from segue.sources.fetching.errors import FetchError, NoClip, TryAgain
from segue.sources.fetching.settings import get_fetch_settings
from tests.sources.fetching.hosts import Host


@pytest.fixture
def get(monkeypatch):
    # Turns are kept in the database, and are tested with a whole service.
    monkeypatch.setattr(pacing, "take_turn", lambda host: None)

    def download(url, allowed="127.0.0.1", timeout_s=60):
        monkeypatch.setenv("SEGUE_FETCH_ALLOWED_HOSTS", allowed)
        monkeypatch.setenv("SEGUE_FETCH_TIMEOUT_S", str(timeout_s))
        get_fetch_settings.cache_clear()
        body = io.BytesIO()
        downloading.download(url, body, max_mb=1)
        return body.getvalue()

    yield download
    get_fetch_settings.cache_clear()


@pytest.mark.parametrize("spelling", ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_unless_listed(get, host, spelling):
    host.answers["/clip"] = b"sound"
    with pytest.raises(FetchError, match=r"not a public address.*SEGUE_FETCH_ALLOWED_HOSTS"):
        get(f"http://{spelling}:{host.port}/clip", allowed="")
    assert host.asked == []


def test_every_redirect_is_checked(get, host):
    with Host() as unlisted:
        host.answers["/clip"] = (302, {"Location": f"{unlisted.url}/clip"})
        with pytest.raises(FetchError, match="not a public address"):
            get(f"{host.url}/clip", allowed=f"127.0.0.1:{host.port}")
    assert (len(host.asked), unlisted.asked) == (1, [])


def test_the_request_goes_to_the_address_that_was_checked(get, host, monkeypatch):
    resolve, looked_up = socket.getaddrinfo, []

    def to_loopback(name, *arguments, **options):
        looked_up.append(name if isinstance(name, str) else name.decode())
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    host.answers["/clip"] = b"sound"
    assert get(f"http://clips.test:{host.port}/clip", allowed="clips.test") == b"sound"
    assert looked_up.count("clips.test") == 1
    assert host.asked[0].headers["Host"] == f"clips.test:{host.port}"


def test_a_proxy_in_the_environment_is_not_used(get, host, monkeypatch):
    host.answers["/clip"] = b"sound"
    with Host() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        assert get(f"{host.url}/clip") == b"sound"
    assert proxy.asked == []


@pytest.mark.parametrize(
    "link", ["file:///clip.mp3", "ftp://127.0.0.1:{port}/clip", "http://127.0.0.1:99999/"]
)
def test_only_web_links_are_followed(get, host, link):
    link = link.format(port=host.port)
    host.answers["/clip"] = (302, {"Location": link})
    for url in (link, f"{host.url}/clip"):
        with pytest.raises(FetchError, match="not an http or https URL"):
            get(url)


def test_redirects_are_capped(get, host):
    host.answers |= {f"/{hop}": (307, {"Location": f"{hop - 1}"}) for hop in range(1, 7)} | {"/0": b"sound"}
    assert get(f"{host.url}/5") == b"sound"
    with pytest.raises(FetchError, match="more than 5 times"):
        get(f"{host.url}/6")


def test_a_password_goes_only_to_its_own_host(get, host):
    with Host() as other:
        host.answers["/clip"], other.answers["/clip"] = (302, {"Location": f"{other.url}/clip"}), b"sound"
        assert get(f"http://ana:sesame@127.0.0.1:{host.port}/clip") == b"sound"
    assert host.asked[0].headers["Authorization"] == "Basic YW5hOnNlc2FtZQ=="
    assert "Authorization" not in other.asked[0].headers


@pytest.mark.parametrize("headers", [{}, {"Content-Length": 10**12}])
def test_size_is_capped(get, host, headers):
    host.answers["/clip"] = (200, headers, itertools.repeat(bytes(1 << 16)))
    with pytest.raises(FetchError, match="over the limit of 1 MB"):
        get(f"{host.url}/clip")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Endless: "])
def test_time_is_capped_however_steadily_bytes_come(get, host, start):
    def drip(_request):
        yield start
        while True:
            time.sleep(0.02)
            yield b"x"

    host.answers["/clip"] = drip
    with pytest.raises(TryAgain, match=r"took over 0\.3 s"):
        get(f"{host.url}/clip", timeout_s=0.3)


def test_a_clip_that_is_cut_short_is_not_taken_for_whole(get, host):
    host.answers["/clip"] = (200, {"Content-Length": 100}, [b"half"])
    with pytest.raises(TryAgain, match="cut short"):
        get(f"{host.url}/clip")


@pytest.mark.parametrize(("status", "kind"), [(404, NoClip), (403, FetchError), (502, TryAgain)])
def test_a_refusal_names_the_status_and_not_the_link(get, host, status, kind):
    host.answers["/clip"] = (status, {})
    with pytest.raises(FetchError, match=f"127.0.0.1 answered {status}") as raised:
        get(f"{host.url}/clip?token=sesame")
    assert raised.type is kind
    assert "sesame" not in str(raised.value)


def test_a_certificate_is_checked_against_the_name(get, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    both = tmp_path / "localhost.pem"
    both.write_bytes(
        draft.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(both)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))

    with Host(tls=serving) as host:
        host.answers["/clip"] = b"sound"
        url = f"https://localhost:{host.port}/clip"
        with pytest.raises(FetchError, match="certificate is not trusted"):
            get(url, allowed="localhost")
        monkeypatch.setattr(downloading, "_certificates", lambda: ssl.create_default_context(cafile=both))
        assert get(url, allowed="localhost") == b"sound"
        with pytest.raises(FetchError, match="for another name"):
            get(url.replace("localhost", "127.0.0.1"))
