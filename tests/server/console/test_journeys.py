from typing import get_args

from playwright.sync_api import expect

from segue.audio.synthetic import synthetic_clip
from segue.engine.inputs import Strategy
from tests.harness.servers import eventually
from tests.harness.service import ok
from tests.server.console.catalogue import fill_catalogue
from tests.server.console.visitor import TITLES


def test_a_first_run_ends_in_recommendations(service, visit):
    visitor = visit()
    page = visitor.open("")
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome to Segue")

    first, second = (("01 Intro.wav", synthetic_clip(style, seed=0)) for style in (0, 1))
    visitor.drop("Audio files", first, second, ("notes.txt", "not audio"))
    expect(page.get_by_text("Added the audio of 2 songs.")).to_be_visible()
    expect(page.locator(".tasks .fault")).to_contain_text("notes.txt: ")
    assert [(song["title"], song["analysis"]) for song in service.items("/songs")] == [
        ("01 Intro", "done")
    ] * 2

    visitor.drop("A table of songs", ("songs.csv", "id,artist,title\ns1,Duo,Heard\ns2,Duo,Unheard\n"))
    expect(page.get_by_text("Imported: 2")).to_be_visible()
    visitor.drop("A table of plays", ("plays.csv", "user,song,plays\nana,s1,3\nana,s2,many\nben,s9,1\n"))
    expect(page.get_by_text("It made 1 song for ids that Segue did not know")).to_be_visible()
    page.get_by_text("What went wrong").click()
    expect(page.get_by_text("Line 3")).to_be_visible()

    service.rebuild()
    expect(page.get_by_text("For ana")).to_be_visible()
    expect(page.locator(".shelf")).to_contain_text("Unheard")
    expect(page.locator(".step-mark .icon")).to_have_count(3)
    page.get_by_role("link", name="Open their page").click()
    expect(page.get_by_text("3 plays of 1 song")).to_be_visible()


def test_a_clip_gets_genres_a_spectrogram_and_neighbours(service, visit):
    for style in range(3):
        service.finish(service.upload(f"style-{style}", synthetic_clip(style, seed=1)))
    clip = synthetic_clip(2, seed=1)
    heard = ok(service.post("/classify", files={"file": clip}))
    visitor = visit()
    visitor.expects(422)
    page = visitor.open("clip")

    visitor.drop("Drop a clip", ("notes.txt", "not audio"))
    expect(page.get_by_role("alert")).to_contain_text("audio")
    visitor.drop("Drop a clip", ("clip.wav", clip))
    expect(page.locator(".bars dt").first).to_have_text(heard["genre"])
    expect(page.locator(".bars dt")).to_have_count(len(heard["genres"]))
    expect(page.locator(TITLES).first).to_have_text("style-2")
    expect(page.locator(".details")).to_contain_text(f"Tempo{heard['bpm']:.0f} bpmEnergy")
    colours = """(canvas) => new Set(new Uint32Array(
        canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size"""
    assert page.get_by_role("img", name="Spectrogram").evaluate(colours) > 20
    visitor.button("Play clip.wav").click()
    eventually(lambda: page.locator("audio").evaluate("(audio) => audio.currentTime > 0"))


def test_a_listeners_list_explains_itself_and_answers_to_ratings(service, visit):
    fill_catalogue(service, listeners=60)
    service.rebuild()
    visitor = visit()

    def served(**query):
        return service.json("/users/ana/recommendations", **query)["items"]

    quality = service.json("/status")["snapshot"]["held_out"]
    page = visitor.open("")
    expect(page.locator(".bars dd")).to_have_text(
        [f"{quality[name]:.3f}" for name in ("ndcg", "popular_ndcg")]
    )

    page.get_by_role("link", name="ana").click()
    expect(page.get_by_role("img", name="Taste profile: jazz")).to_be_visible()
    first, second, *_ = before = served()
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in before])
    expect(page.locator(".reason").first).to_contain_text(first["reason"]["title"])

    visitor.button(f"Like {second['title']}").click()
    expect(visitor.button(f"Like {second['title']}")).to_have_count(0)
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in served()])
    rated = {item["song"]: item["rating"] for item in service.items("/users/ana/ratings") if item["explicit"]}
    assert rated == {second["id"]: 5}

    page.get_by_role("link", name="Compare").click()
    strategies = ["hybrid", "content", "popular", "trending", "newest", "eda-umda", "eda-permutation"]
    assert set(strategies) == set(get_args(Strategy))
    for column, strategy in enumerate(strategies):
        titles = page.locator(".compare .card").nth(column).locator(TITLES)
        expect(titles).to_have_text([song["title"] for song in served(strategy=strategy, n=8)])

    page.get_by_role("link", name="Mixes").click()
    page.get_by_role("link", name="Daily mix").click()
    daily = service.json("/users/ana/mixes/daily")["items"]
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in daily])
    with page.expect_download() as download:
        page.get_by_role("link", name="M3U8").first.click()
    assert download.value.path().read_text().startswith("#EXTM3U")


def test_songs_are_searched_compared_and_hidden(service, visit):
    fill_catalogue(service)
    service.rebuild()
    visitor = visit()
    page = visitor.open("songs")
    page.get_by_label("Search songs").fill("polka")
    expect(page.get_by_text("No song matches “polka”")).to_be_visible()
    page.get_by_label("Search songs").fill("METAL 12")
    expect(page.locator(TITLES)).to_have_text(["Metal tune 12"])

    page.locator(TITLES).click()
    page.get_by_role("radio", name="Listeners").check()
    similar = service.json("/songs/metal-12/similar", by="listeners")["items"]
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in similar])
    with page.expect_response("**/radio?*") as radio:
        page.get_by_role("radio", name="Radio").check()
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in radio.value.json()["items"]])
    visitor.button("Hide from lists").click()
    expect(visitor.button("Recommend it again")).to_be_visible()
    assert service.json("/songs/metal-12")["hidden"]


def test_long_lists_page(service, visit):
    service.play("ana", *(f"song-{number}" for number in range(70)))
    visitor = visit()
    for view in ("songs", "listeners/ana/history", "listeners/ana/history?show=played"):
        page = visitor.open(view)
        expect(page.locator(TITLES)).to_have_count(50)
        visitor.button("Show more").click()
        expect(page.locator(TITLES)).to_have_count(70)
        expect(visitor.button("Show more")).to_have_count(0)


def test_a_dislike_on_a_later_page_leaves_the_list_at_once(service, visit):
    fill_catalogue(service)
    visitor = visit()
    page = visitor.open("listeners/ana")
    visitor.button("Show more").click()
    expect(page.locator(TITLES)).to_have_count(27)
    page.get_by_role("button", name="Dislike").last.click()
    expect(page.locator(TITLES)).to_have_count(26)
