"""An injection campaign as a member runs it: Chromium, a real server and a live worker."""

from playwright.sync_api import expect

FINISH_MS = 240_000


def test_injections_from_the_preview_to_a_found_one(page):
    page.goto("/campaigns/inject/")
    start = page.get_by_role("button", name="Start the injections")
    page.get_by_label("Inject into").select_option("new")
    page.get_by_label("Simulate it").check()
    page.get_by_label("Length (s)").fill("64")
    expect(start).to_be_disabled()
    page.get_by_role("button", name="Add").click()
    page.get_by_label("f₀ (Hz)").fill("3000")
    expect(page.locator("#preview")).to_contain_text("lies above the searched band")
    page.get_by_label("f₀ (Hz)").fill("200")
    page.get_by_label("From a grid").check()
    page.get_by_label("Grid", exact=True).fill("1e-23, 1e-21")
    page.get_by_label("Injections of each waveform").fill("10")
    expect(start).to_be_enabled()
    expect(page.locator("#preview .js-plotly-plot")).to_have_count(2)
    start.click()

    page.wait_for_url("**/efficiency/", timeout=FINISH_MS)
    page.get_by_label("Found at a FAR of").select_option(index=0)
    expect(page.locator("#sensitivity")).to_contain_text("at a FAR of 1 in 1 h")
    found = page.locator("#in-time .trace").first.locator(".point").first
    found.click(force=True)  # Plotly takes its clicks on a layer above the points
    expect(page.get_by_text("Found at 1 in 1 h")).to_be_visible()
    expect(page.get_by_text("None came from the sky.")).to_be_visible()
    expect(page.locator("#spectrograms .hm")).to_have_count(2)
