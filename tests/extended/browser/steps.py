"""What an owner does on the pages."""

import pytest
from playwright.sync_api import expect

TABS = [
    "Facts",
    "What the agent sees",
    "Consolidation",
    "Conversations",
    "History",
    "Archive",
    "Problems",
    "Erase",
]

# Playwright cannot turn an ordinary Firefox dark.
in_each_scheme = pytest.mark.parametrize(
    ("browser", "scheme"),
    [("chromium", "light"), ("chromium", "dark"), ("firefox", "light")],
    indirect=["browser"],
    scope="module",
)


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    link = page.get_by_role("navigation", name="This agent").get_by_role("link", name=name)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    page.wait_for_load_state()


def edit(page, old, new):
    row(page, old).get_by_role("link", name="Edit").click()
    field = page.get_by_label("Fact", exact=True)
    field.fill(new)
    return field


def expect_notice(page, text):
    expect(page.locator("#notice")).to_contain_text(text)
