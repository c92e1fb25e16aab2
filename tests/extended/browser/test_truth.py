"""The pages say what the command line says, and everyone can read them."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from steps import TABS, edit, expect_notice, in_each_scheme, open_tab, press, row

AXE = Path(__file__).parent.parent / "node_modules/axe-core/axe.min.js"
PHONE = "+1 415 555 0" + str(100 + 42)


@pytest.mark.parametrize(
    "message",
    ["When should I call?", f"Call me on {PHONE}", "Invoices? " + "Some more words. " * 6000],
    ids=["plain", "phone number", "long"],
)
def test_the_context_page_has_what_mem_context_gives(page, store, message):
    store.run("log", "-c", PHONE, "--role", "user", "Where is my parcel?")
    store.run("state", "-c", PHONE, "Waiting for the courier.")
    open_tab(page, "What the agent sees")
    page.get_by_label("Conversation").fill(PHONE)
    page.get_by_label("Message").fill(message)
    for change in ["Pays by card.", "Has a dog."]:
        store.run("write", "--pin", change)
        given = json.loads(store.run("context", "-c", PHONE, "--json", message))["text"]
        assert "courier" in given and change in given
        expect(page.locator("pre")).to_have_js_property("textContent", given)
    assert "415" not in page.url.split("token=")[1][32:]


def test_a_message_that_is_too_long_is_refused_aloud(page):
    open_tab(page, "What the agent sees")
    page.get_by_label("Message").evaluate("field => (field.value = 'word '.repeat(250000))")
    press(page, "Show context")
    expect_notice(page, "too long")


def test_a_person_is_erased_from_every_byte_of_a_tenant(page, store):
    store.run("write", "Marta Kowalski comes on Mondays.")
    store.run("write", "Mrs Kowalski pays in cash.")
    store.run("write", "Write to marta.kowalski@example.com.")
    store.run("write", "-t", "marta-kowalski", "Lives in Linden Street.")
    store.run("log", "-c", "desk", "--role", "Márta Kowalski", "I have asthma.")
    store.run("-a", "other", "write", "MARTA KOWALSKI owes money.")
    store.run("recall", "Linden")
    store.run("search", "asthma")
    open_tab(page, "Erase")
    page.get_by_label("Name or words").fill("Marta Kowalski")
    press(page, "Preview")
    listed = page.get_by_role("list", name="What would be destroyed")
    for words in ["Mondays", "example.com", "Linden", "asthma"]:
        expect(listed).to_contain_text(words)
    expect(listed).not_to_contain_text("cash")
    page.get_by_role("checkbox", name="Kowalski").check()
    expect(listed).to_contain_text("cash")
    page.get_by_label("In every agent of local").check()
    expect(listed).to_contain_text("owes money")
    page.get_by_label("to confirm").fill("purge")
    press(page, "Purge for good")
    expect_notice(page, "Destroyed 5 facts, 1 message")

    files = [path for path in store.folder.parent.parent.rglob("*") if path.is_file()]
    everything = b"\n".join(bytes(path) + path.read_bytes() for path in files).lower()
    assert b"invoices go out" in everything
    for word in [b"marta", b"kowalski", b"linden", b"asthma", b"mondays"]:
        assert word not in everything


def test_names_stay_whole_in_a_narrow_window(page, store):
    store.run("-a", "northwind_traders/booking_assistant", "write", "Hello.")
    page.get_by_role("link", name="All agents").click()
    name = page.get_by_role("link", name="booking_assistant")
    lines = "a => { const all = new Range(); all.selectNode(a.lastChild); return all.getClientRects().length }"
    for width in (360, 900, 960, 1100, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert name.evaluate(lines) == 1, width


@in_each_scheme
def test_axe_finds_nothing_on_any_page(page, store, scheme):
    def check(name):
        page.evaluate(AXE.read_text())
        found = page.evaluate("axe.run()")["violations"]
        assert not [(it["id"], [node["html"] for node in it["nodes"]][:3]) for it in found], name

    def check_tabs():
        for tab in TABS:
            open_tab(page, tab)
            check(tab)

    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    check_tabs()
    store.run(
        "write", "-t", "billing", "--source", "Mara", "--section", "Dates", "Terms are 30 days."
    )
    store.run("write", "-t", "billing", "Invoices go out on the 10th.")
    store.run("write", "--propose", "Dana likes tea.")
    store.run("write", "-t", "old", "Dana Weiss fires the kiln.")
    store.run("archive", "old")
    store.run("log", "-c", "ticket", "--role", "user", "--at", "2025-01-01", "Is Mrs Weiss in?")
    store.append("clients.md", f"- Her number is {PHONE}.\n")
    check_tabs()
    page.get_by_label("Name or words").fill("Dana Weiss")
    press(page, "Preview")
    page.wait_for_selector(".near")
    check("a purge's preview")
    open_tab(page, "Conversations")
    page.get_by_role("link", name="ticket").click()
    page.wait_for_selector("#turns")
    check("a conversation")
    open_tab(page, "Facts")
    edit(page, "Prefers morning", "Prefers morning calls.")
    check("the editor")
    row(page, "Terms are").get_by_role("link", name="History").click()
    page.wait_for_selector(".wording")
    check("one fact's history")
    page.get_by_role("link", name="All agents").click()
    page.wait_for_selector(".agents")
    check("the overview")
