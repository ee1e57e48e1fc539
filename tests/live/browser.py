"""Uses the server's page in Chromium, and tries to write to the server from another origin.

Usage: browser.py [SCREENSHOT.png]        needs Debian's chromium and `pip install playwright`.
"""

import functools
import http.server
import shutil
import sys
import threading

from playwright.sync_api import expect, sync_playwright
from server import make_shop, scratch, seqrec, serving, train

TITLES = [f"<img src=x onerror=\"document.title='run'\"> & Thé {item}" for item in range(1, 21)]
FOREIGN_WRITES = """async (url) => {
    const body = JSON.stringify({events: [{user: "visitor", item: "1"}]});
    const headers = {"Content-Type": "application/json"};
    const tries = await Promise.allSettled([
        fetch(`${url}/v1/events`, {method: "POST", body, mode: "no-cors"}),
        fetch(`${url}/v1/events`, {method: "POST", body, headers}),
        fetch(`${url}/v1/users?user=u1`, {method: "DELETE"}),
    ]);
    return tries.map((one) => one.status);
}"""


def column(page, table, number):
    return page.locator(f"#{table} td:nth-child({number})")


def expect_list(page, model, *flags):
    items = seqrec("recommend", model, *flags)["items"]
    expect(column(page, "items", 4)).to_have_text([f"{entry['score']:.4f}" for entry in items])
    expect(column(page, "items", 3)).to_have_text([entry["title"] for entry in items])
    return items


def use_page(page, url, model, database):
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(url)
    expect(page.get_by_role("status")).to_contain_text("most popular")
    first = expect_list(page, model, "--history", "")[0]["item"]
    page.get_by_role("button", name="Add to history").first.click()
    expect_list(page, model, "--history", first)

    page.get_by_label("History").fill("3\n<b>gone</b>\n5")
    page.get_by_role("button", name="Recommend").click()
    expect_list(page, model, "--history", "3,5")
    expect(page.get_by_role("status")).to_have_text("Unknown items: <b>gone</b>")
    expect(column(page, "events", 2)).to_have_text([TITLES[2], TITLES[4]])
    expect(page.locator("#events th").nth(3)).to_have_text("Precision")
    assert all(float(text) > 0 for text in column(page, "events", 4).all_inner_texts())
    if len(sys.argv) > 1:
        page.screenshot(path=sys.argv[1], full_page=True)

    page.get_by_label("stored user").fill("u7")
    page.get_by_label("stored user").press("Enter")
    expect_list(page, model, "--data", database, "--user", "u7")
    page.get_by_label("Popularity penalty").fill("0.5")
    page.get_by_role("button", name="Recommend").click()
    expect_list(page, model, "--data", database, "--user", "u7", "--popularity-penalty", "0.5")
    assert (page.locator("img, b").count(), page.title(), problems) == (0, "seqrec", [])


def use_page_with_times(page, url, model):
    page.goto(url)
    page.get_by_role("button", name="Add to history").first.click()
    expect(column(page, "events", 1)).to_have_count(1)
    page.get_by_label("History").fill("3\n5")
    page.get_by_role("button", name="Recommend").click()
    expect(page.get_by_role("alert")).to_contain_text("one time for each item")
    page.get_by_label("Their times").fill("2024-01-01\n2024-01-02")
    page.get_by_label("Now").fill("2024-01-03")
    page.get_by_role("button", name="Recommend").click()
    times = ["--times", "2024-01-01,2024-01-02", "--now", "2024-01-03"]
    expect_list(page, model, "--history", "3,5", *times)


def write_from_elsewhere(page, url, folder, database):
    (folder / "site").mkdir()
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        before = seqrec("info", database)
        assert page.evaluate(FOREIGN_WRITES, url)[1:] == ["rejected", "rejected"]
        assert seqrec("info", database) == before
        site.shutdown()
    page.goto(f"{url}/metrics")
    expect(page.locator("body")).to_contain_text('{route="/v1/events",status="403"} 2')


with scratch() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    database = make_shop(folder, TITLES)
    model = train(database, "sasrec-bft", "--dim", 16)
    with serving(model, database) as (_, url):
        use_page(browser.new_page(), url, model, database)
        write_from_elsewhere(browser.new_page(), url, folder, database)
    model = train(database, "hstu", "--dim", 16, "--query-time", "next")
    with serving(model, database, key="sesame") as (_, url):
        page = browser.new_page(http_credentials={"username": "me", "password": "sesame"})
        use_page_with_times(page, url, model)
    print(f"the page works in Chromium {browser.version}")
