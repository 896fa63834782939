"""The site as a member uses it: Chromium, a real server and a live worker."""

import csv
import re

import pytest
from playwright.sync_api import expect

GW150914 = 1126259462.42
FINISH_MS = 240_000


def plotted(page, expression):
    """The value of `expression` for the spectrograms, once they are drawn. `plot` is Plotly's element."""
    expect(page.locator("#spectrograms")).to_have_attribute("aria-busy", "false")
    return page.locator("#spectrograms").evaluate(f"plot => {expression}")


@pytest.mark.end_to_end
def test_uploaded_strain_puts_gw150914_first(page, shared_data):
    page.goto("/")
    page.get_by_role("link", name="New search").first.click()
    page.get_by_label("Strain files").set_input_files(sorted((shared_data / "strain" / "gwosc").iterdir()))
    page.get_by_role("button", name="Start the search").click()
    page.wait_for_url("**/results/", timeout=FINISH_MS)
    expect(page.get_by_text("Simulated data.")).to_have_count(0)
    expect(page.locator(".js-plotly-plot")).to_have_count(4)

    page.get_by_role("navigation", name="Campaign").get_by_role("link", name="Candidates").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with download.value.path().open() as table:
        assert float(next(csv.DictReader(table))["time"]) == pytest.approx(GW150914, abs=0.1)
    first = page.locator("tbody tr a").first
    assert float(first.inner_text()) == pytest.approx(GW150914, abs=0.1)

    first.click()
    expect(page.locator("main")).to_contain_text("2015-09-14 09:50:45")
    assert plotted(page, "plot.data.map(trace => trace.name)") == ["H1", "L1"]
    page.keyboard.press("4")
    assert plotted(page, "plot._fullLayout.xaxis2.range") == pytest.approx([-2, 2], abs=0.02)
    plotted(page, "Plotly.relayout(plot, {'xaxis.range': [-0.1, 0.1]}).then(() => null)")
    assert plotted(page, "plot._fullLayout.xaxis2.range") == pytest.approx([-0.1, 0.1])


def test_a_blind_simulation_from_a_typing_error_to_the_open_box(page):
    page.goto("/campaigns/new/")
    page.get_by_label("Simulate it").check()
    page.get_by_label("Blind search").check()
    page.get_by_label("Length (s)").fill("a minute")
    page.get_by_role("button", name="Start the search").click()
    expect(page.get_by_role("alert")).to_contain_text("duration")
    page.get_by_label("Length (s)").fill("64")
    page.get_by_role("button", name="Start the search").click()
    page.wait_for_url("**/results/", timeout=FINISH_MS)
    expect(page.get_by_text("Simulated data.")).to_be_visible()
    expect(page.get_by_role("heading", name="Ranked candidates")).to_have_count(0)
    expect(page.locator("#slid")).to_contain_text("Withheld while the box is closed")
    expect(page.locator("#slid a[href*=candidates]")).to_have_count(0)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Open the box").click()
    expect(page.get_by_text(re.compile("opened the box at"))).to_be_visible()
    page.get_by_text("Best IFAR").focus()
    expect(page.get_by_role("tooltip")).to_contain_text("mean wait for a false alarm")

    page.locator("#slid tbody a").first.click()
    expect(page.get_by_text("It cannot be one signal")).to_be_visible()
    light = plotted(page, "plot._fullLayout.paper_bgcolor")
    page.get_by_role("button", name="Switch between light and dark").click()
    assert plotted(page, "plot._fullLayout.paper_bgcolor") != light

    page.go_back()
    best = page.locator("#pairs tbody a").first.get_attribute("href")
    page.set_viewport_size({"width": 375, "height": 700})
    for address in (page.url, best, "/", "/candidates/", "/campaigns/new/"):
        page.goto(address)
        expect(page.locator(".plot[aria-busy=true]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address


def test_progress_is_live_and_a_search_can_be_cancelled_and_resumed(page):
    page.goto("/campaigns/new/")
    page.get_by_label("Simulate it").check()
    page.get_by_label("Length (s)").fill("20000")
    page.get_by_role("button", name="Start the search").click()
    expect(page.locator("#progress")).to_contain_text(re.compile(r"about .* left"))
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#progress")).to_contain_text("Scanning")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#progress")).to_contain_text("Cancelled")


def test_the_model_and_api_pages_draw_from_this_server_alone(page):
    page.goto("/models/")
    page.locator("tbody a").first.click()
    expect(page.get_by_role("figure", name="Training classes on the map").locator(".legend")).to_contain_text(
        "Blip"
    )
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_text("/api/v1/candidates/", exact=True).first).to_be_attached()
