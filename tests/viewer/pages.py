"""Reading the web page as its user does."""

from playwright.sync_api import expect


def at_event(page, seq):
    expect(page.locator("#position")).to_contain_text(f"event {seq:,} of")


def open_dossier(page, seat):
    page.get_by_title(seat, exact=True).first.click()
    expect(page.locator("#dossier h3")).to_have_text(seat)


def on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 844})
