"""What `segue serve` says once it is ready."""

import http.client
import shlex

from segue.cli.client import ADDRESS_FILE, Client
from segue.core.settings import get_settings


def announce(host: str, port: int, demo: bool) -> None:
    settings = get_settings()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    (settings.data_dir / ADDRESS_FILE).write_text(url)
    # The socket is already listening, so this waits for the first API process.
    probe = http.client.HTTPConnection(host, port)
    probe.request("GET", "/healthz")
    probe.getresponse()
    probe.close()
    key_file = shlex.quote(str(settings.data_dir / "admin.key"))
    print(f"Segue is serving at {url} (API docs at {url}/docs)", flush=True)
    print(f"The admin key is in {'SEGUE_ADMIN_KEY' if settings.admin_key else key_file}", flush=True)
    path = "/status"
    if demo:
        from segue.cli.demo import fill_demo

        print(f"Other `segue` commands reach it with SEGUE_DATA_DIR={shlex.quote(str(settings.data_dir))}")
        print("Filling the demo with synthetic songs and listeners...", flush=True)
        path = f"/users/{fill_demo(Client(url))}/recommendations"
    key = "$SEGUE_ADMIN_KEY" if settings.admin_key else f"$(cat {key_file})"
    print(f'Try it:\n  curl -H "Authorization: Bearer {key}" {url}{path}', flush=True)
