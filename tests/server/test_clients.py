"""Clients generated from the OpenAPI description."""

import pytest

from segue.server.application import create_app
from tests.harness.clients import run_python, run_typescript

PYTHON = """
import io, os
from segue_client import AuthenticatedClient
from segue_client.api.imports import import_plays
from segue_client.api.jobs import get_job
from segue_client.api.recommendations import recommend_to_listener
from segue_client.api.songs import patch_song
from segue_client.models import BodyImportPlays, SongFields
from segue_client.types import File

client = AuthenticatedClient(os.environ["SEGUE_URL"], os.environ["SEGUE_KEY"])
patch_song.sync("down", client=client, body=SongFields(title="Mended"))
plays = File(io.BytesIO(b"user,song\\nu,a\\nv,a\\nv,b\\n"), "plays.csv")
job = import_plays.sync(client=client, body=BodyImportPlays(plays))
while not job.finished_at:
    job = get_job.sync(job.id, client=client)
page = recommend_to_listener.sync("u", client=client)
print(job.result.imported, page.items[0].id, get_job.sync(10**9, client=client).status)
"""

TYPESCRIPT = """
import createClient from "openapi-fetch";
import type { paths } from "./segue.js";

const headers = { Authorization: `Bearer ${process.env.SEGUE_KEY}` };
const segue = createClient<paths>({ baseUrl: process.env.SEGUE_URL, headers });
const readJob = (job: number) => segue.GET("/jobs/{job}", { params: { path: { job } } });

await segue.PATCH("/songs/{song}", { params: { path: { song: "down" } }, body: { title: "Mended" } });
const form = new FormData();
form.set("file", new Blob(["user,song\\nu,a\\nv,a\\nv,b\\n"]));
let job = (await segue.POST("/imports/plays", { body: { file: "" }, bodySerializer: () => form })).data!;
while (!job.finished_at) job = (await readJob(job.id)).data!;
const imported: number | undefined = job.result?.imported;
const { data } = await segue.POST("/recommendations", { body: { user: "u", n: 5 } });
console.log(`${imported} ${data?.items[0].id} ${(await readJob(1e9)).error?.status}`);
"""


@pytest.mark.parametrize(
    ("run", "source"), [(run_python, PYTHON), (run_typescript, TYPESCRIPT)], ids=["py", "ts"]
)
def test_a_generated_client_is_typed_and_sends_only_what_it_is_given(sqlite_service, tmp_path, run, source):
    sqlite_service.add_song("down", hidden=True)
    assert run(sqlite_service, tmp_path, source).split() == ["3", "b", "404"]
    song = sqlite_service.json("/songs/down")
    assert (song["title"], song["hidden"]) == ("Mended", True)


def test_operations_have_names_of_their_own_and_no_defaults_to_send():
    operations = [each for path in create_app().openapi()["paths"].values() for each in path.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    parameters = [parameter for operation in operations for parameter in operation.get("parameters", [])]
    assert parameters
    assert [parameter["name"] for parameter in parameters if "default" in parameter["schema"]] == []
