"""The page and the API's page, in Chromium."""

import http.server
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from phrasemill.serving.guard import Access
from tests.serving.harness import MARKUP, TOKEN, make_release, serving, switch

VIEWS = {
    "neighbours?text=civil+war": "ol.neighbours",
    "match?terms=petroleum": ".matches",
    "search?query=truck+doctors": ".hits",
    "release": ".changes",
}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as driver, driver.chromium.launch(executable_path=program, args=flags) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the content policy or a request beyond loopback."""
    faults = []
    with browser.new_page() as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda line: "violates" in line.text and "ancestor" not in line.text and faults.append(line.text),
        )
        page.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent)
        )
        yield page
    assert not faults


def test_a_phrase_is_explored_by_keyboard_alone(page, client):
    page.goto(client.address)
    expect(page.get_by_role("heading", name="Type a word or a phrase")).to_be_visible()
    page.keyboard.type("civil war\n")
    found = [one["text"] for one in client.ask("similar", text="civil war", count=16)["neighbours"]]
    expect(page.locator(".neighbours .name")).to_have_text(found)
    expect(page.locator(".map circle")).to_have_count(len(found) + 1)
    shares = [
        f"{word['token']}{word['share']:.0%}" for word in client.ask("explain", text="civil war")["words"]
    ]
    expect(page.locator(".words .word")).to_have_text(shares)
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.locator(".map .lit text")).to_contain_text(found[0][:25])
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="neighbours of")).to_contain_text(f"“{found[0]}”")
    page.go_back()
    expect(page.locator(".neighbours .name")).to_have_text(found)
    page.keyboard.press("/")
    page.keyboard.type("zzqx")
    expect(page.get_by_text("Not in the vocabulary: zzqx")).to_be_visible()
    for key in ["Shift+Tab"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Search 3 documents")).to_be_visible()


def test_every_view_fits_a_phone_in_both_themes_and_shows_markup_as_text(page, client):
    page.set_viewport_size({"width": 360, "height": 740})
    for view, result in VIEWS.items():
        page.goto(f"{client.address}/#{view}")
        expect(page.locator(result)).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    brightness = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = page.evaluate(
            "() => ['color', 'backgroundColor'].map((key) => getComputedStyle(document.body)[key])"
        )
        brightness[scheme] = [int(re.search(r"\d+", colour)[0]) > 128 for colour in colours]
    assert brightness == {"light": [False, True], "dark": [True, False]}


def test_a_late_answer_never_replaces_a_newer_one(page, client):
    # Without its signal a request goes on, as one does whose answer is already on its way.
    page.add_init_script("""
        const real = fetch;
        window.fetch = async (path, { signal, ...options }) => {
          const answer = await (await real(path, options)).json();
          if (answer.query === "war") await new Promise((release) => (window.release = release));
          return { ok: true, json: async () => answer };
        };""")
    page.goto(f"{client.address}/#search?query=war")
    expect(page.get_by_text("Working…")).to_be_visible()
    page.get_by_label("What are you looking for?").fill("truck")
    expect(page.locator(".hits h2").first).to_have_text("cars")
    page.evaluate("async () => { release(); await new Promise((done) => setTimeout(done)); }")
    assert page.locator(".hits h2").first.text_content() == "cars"


def test_errors_and_empty_states_say_what_to_do(page, bare):
    for view, said in {
        "search": "has no index",
        "release": "not part of a release",
        "match?terms=a": "some candidates",
    }.items():
        page.goto(f"{bare.address}/#{view}")
        expect(page.get_by_role("heading", name=said)).to_be_visible()
    page.get_by_label("Candidates").fill("a" * 600)
    expect(page.locator(".error")).to_contain_text("at most 500 characters")
    page.route("**/v1/match", lambda route: route.abort())
    page.get_by_label("Candidates").fill("a")
    expect(page.locator(".error")).to_contain_text("does not answer")
    page.unroute("**/v1/match")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".matches .word")).to_have_text("a1.00")


def test_the_page_takes_the_token_and_follows_a_promotion(page, tmp_path):
    make_release(tmp_path, "v1")
    switch(tmp_path, "v1")
    with serving(tmp_path / "current", access=Access(token=TOKEN)) as client:
        page.goto(f"{client.address}/#release")
        expect(page.get_by_label("PHRASEMILL_TOKEN")).to_be_focused()
        page.keyboard.type("wrong\n")
        expect(page.get_by_text("did not accept")).to_be_visible()
        page.keyboard.type(f"{TOKEN}\n")
        expect(page.get_by_role("heading", name="Release v1, the first")).to_be_visible()
        make_release(tmp_path, "v2")
        switch(tmp_path, "v2")
        expect(page.get_by_role("heading", name="Release v2 against v1")).to_be_visible()
        expect(page.locator("tbody td")).to_have_text(["pairs", "50.0", "52.5", "+2.5"])
        expect(page.locator(".changes .chips a")).to_have_text(["dessert", MARKUP, "1999"])
        assert TOKEN not in page.url


def test_the_apis_page_runs_a_request_offline(page, client):
    page.goto(f"{client.address}/docs")
    page.get_by_text("/v1/similar", exact=True).click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("armed conflict")


def test_another_sites_page_gets_nothing(page, client):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}")
        other.shutdown()
    outcomes = page.evaluate(
        """(address) => Promise.allSettled([
          fetch(`${address}/health`),
          fetch(`${address}/health`, { mode: "no-cors" }),
          fetch(`${address}/v1/similar`, { method: "POST", mode: "no-cors", body: '{"text": "war"}' }),
          fetch(`${address}/v1/similar`, { method: "POST", headers: { "Content-Type": "application/json" } }),
        ]).then((all) => all.map(({ status }) => status))""",
        client.address,
    )
    assert outcomes == ["rejected"] * 4
