"""One click does one thing, whatever slides under the pointer."""

import json

import pytest
from playwright.sync_api import expect
from steps import edit, expect_notice, open_tab, press, row

NAMES = ["Ada", "Ben", "Cleo", "Dev"]


def facts(store):
    for name in NAMES:
        store.run("write", "-t", "aa", f"{name} is a member.")


def archived(store):
    for name in NAMES:
        store.run("write", "-t", name.lower(), f"{name} is a member.")
        store.run("archive", name.lower())


def conflicts(store):
    for matter in ["Rent is due", "Wages are paid", "Stock is counted"]:
        store.run("write", "-t", "aa", "--on", "2026-03-01", f"{matter} on the 5th.")
        store.run("write", "-t", "aa", f"{matter} on the 10th.")


def proposals(store):
    for name in NAMES:
        store.run("write", "--propose", f"{name} is a member.")


def findings(store):
    lines = (
        f"- The door code is {4820 + at} in the novel of {name}.\n" for at, name in enumerate(NAMES)
    )
    store.append("aa.md", "".join(lines))


ACTIONS = [
    (facts, "Facts", "Forget"),
    (facts, "Facts", "Pin"),
    (conflicts, "Facts", "Archive the outdated one"),
    (archived, "Archive", "Restore"),
    (archived, "Archive", "Restore whole topic"),
    (archived, "Archive", "Forget"),
    (conflicts, "Consolidation", "Dismiss"),
    (conflicts, "Consolidation", "Accept: keep the newer"),
    (conflicts, "Consolidation", "Keep this one instead"),
    (proposals, "Consolidation", "Accept"),
    (proposals, "Consolidation", "Dismiss"),
    (facts, "History", "Undo"),
    (findings, "Problems", "It is no secret"),
]


def middle_of(target):
    target.hover()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def changes_sent(page):
    sent = []
    page.on("request", lambda it: it.method == "POST" and sent.append(it.url))
    return sent


@pytest.mark.parametrize(("prepare", "tab", "label"), ACTIONS)
def test_a_double_click_acts_once(page, store, prepare, tab, label):
    prepare(store)
    open_tab(page, tab)
    page.reload()
    sent = changes_sent(page)
    place = middle_of(page.get_by_role("button", name=label, exact=True).first)
    # The second click comes once the page has changed, when it can do harm.
    page.mouse.click(*place)
    page.wait_for_selector(".notice")
    page.mouse.click(*place)
    page.wait_for_selector(".shield", state="detached")
    assert len(sent) == 1, sent
    expect(page.locator(".notice.failure")).to_have_count(0)
    expect(page.locator(".notice")).to_contain_text(
        "“" if label != "Restore whole topic" else "Restored 1 fact to"
    )


def test_a_double_tap_on_cancel_presses_nothing_else(page, store):
    facts(store)
    page.set_viewport_size({"width": 360, "height": 740})
    edit(page, "Ada is", "Ada is a member.")
    sent, place = changes_sent(page), middle_of(page.get_by_role("link", name="Cancel"))
    page.mouse.click(*place)
    page.wait_for_selector(".editing", state="detached")
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).className", place) == "shield"
    page.mouse.click(*place)
    page.wait_for_selector(".shield", state="detached")
    assert not sent


def test_a_second_press_of_enter_forgets_no_other_fact(page, store):
    facts(store)
    row(page, "Ben is").get_by_role("button", name="Forget").focus()
    page.keyboard.press("Enter")
    expect_notice(page, "Ben is a member.")
    expect(row(page, "Cleo is").get_by_role("link", name="Edit")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Fact", exact=True)).to_have_value("Cleo is a member.")
    assert len(json.loads(store.run("show", "aa", "--json"))["facts"]) == 3


def test_escape_asks_before_it_drops_what_was_typed(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="local/main").click()
        page.wait_for_selector(".scripted .facts")
        field = edit(page, "Prefers morning", "Prefers texts.")
        page.once("dialog", lambda dialog: dialog.dismiss())
        field.press("Escape")
        expect(field).to_have_value("Prefers texts.")
        page.once("dialog", lambda dialog: dialog.accept())
        field.press("Escape")
        expect(field).to_have_count(0)


def test_a_consolidation_that_deletes_transcripts_asks_first(page, store):
    store.run(
        "log", "-c", "ticket-7", "--role", "user", "--at", "2025-01-01", "Where is my parcel?"
    )
    open_tab(page, "Consolidation")
    expect(page.locator("#lost")).to_contain_text("ticket-7")
    sent = changes_sent(page)
    press(page, "Run consolidation")
    page.get_by_label("Yes, delete them").check()
    assert not sent
    store.run("write", "--until", "2026-01-01", "The sale is on.")
    press(page, "Run consolidation")
    expect_notice(page, "has changed after that preview")
    page.get_by_label("Yes, delete them").check()
    press(page, "Run consolidation")
    expect_notice(page, "Consolidated")
    assert "parcel" not in store.run("search", "parcel", "--json")
