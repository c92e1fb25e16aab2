"""The dashboard as its owner uses it."""

import pytest
from playwright.sync_api import expect
from steps import TABS, edit, expect_notice, in_each_scheme, open_tab, press, row


def test_correcting_a_fact_changes_its_file_and_undo_changes_it_back(page, store):
    before = store.read("clients.md")
    edit(page, "Prefers morning", "Prefers afternoon calls.")
    press(page, "Save")
    expect_notice(page, "Saved.")
    assert store.read("clients.md") == before.replace("morning", "afternoon")
    expect(page.get_by_label("Fact", exact=True)).to_have_count(0)

    press(page, "Undo")
    expect(row(page, "Prefers morning calls.")).to_be_visible()
    assert store.read("clients.md") == before


def test_a_secret_is_refused_beside_the_field_which_keeps_what_was_typed(page, store):
    typed = "The door code is " + str(4800 + 21)
    field = page.get_by_label("New fact")
    field.fill(typed)
    page.get_by_label("Source").fill("Mara")
    press(page, "Add fact")
    expect(field).to_have_accessible_description(
        "Refused: the text holds what looks like a secret (access-code) at characters 18 to 21. "
        'Store who knows it, as in "ask Dana for the door code".'
    )
    expect(field).to_have_value(typed)
    expect(field).to_be_focused()
    assert not (store.folder / "general.md").exists()

    field.fill("Ask Dana for the door code.")
    press(page, "Add fact")
    expect(row(page, "Ask Dana")).to_contain_text("Source: Mara")
    expect(field).to_have_value("")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_history_undoes_an_older_change(page, store):
    open_tab(page, "History")
    press(row(page, "Prefers morning calls."), "Undo")
    expect_notice(page, "Undone.")
    assert not (store.folder / "clients.md").exists()
    assert "5th" in store.read("billing.md")


def test_a_fact_is_restored_from_the_archive(page, store):
    store.run("archive", "billing")
    open_tab(page, "Archive")
    press(row(page, "Invoices go out"), "Restore")
    expect(page.get_by_text("The archive is empty")).to_be_visible()
    assert "Invoices go out on the 5th." in store.read("billing.md")


def test_a_suggestion_shows_both_facts_side_by_side_and_is_accepted(page, store):
    store.run("write", "-t", "billing", "Invoices go out on the 10th.")
    open_tab(page, "Consolidation")
    newer, older = (page.get_by_text(day).bounding_box() for day in ("the 10th", "the 5th"))
    assert newer["y"] == older["y"] and newer["x"] < older["x"]
    press(page, "Accept: keep the newer")
    expect(page.get_by_text("Nothing to decide")).to_be_visible()
    assert "10th" in store.read("billing.md") and "5th" not in store.read("billing.md")


def test_a_hand_edit_arrives_and_disturbs_nobody_who_is_typing(page, store):
    page.evaluate("window.wasNotReloaded = true")
    page.get_by_label("New fact").fill("Half a thou")
    field = edit(page, "Prefers morning", "Prefers late")
    store.append("billing.md", "- Dana signs the contracts.\n")
    expect(row(page, "Dana signs the contracts.")).to_be_visible()
    page.keyboard.type(" calls.")
    expect(field).to_have_value("Prefers late calls.")
    expect(page.get_by_label("New fact")).to_have_value("Half a thou")
    assert page.evaluate("window.wasNotReloaded")


def test_a_new_agent_arrives_in_the_overview(page, store):
    page.get_by_role("link", name="All agents").click()
    expect(page.get_by_role("heading", name="Agents")).to_be_visible()
    store.run("-a", "acme/booker", "write", "Hello.")
    expect(page.get_by_role("link", name="acme/booker")).to_be_visible()
    page.get_by_label("Search agents").fill("book")
    expect(page.get_by_role("link", name="local/main")).to_have_count(0)


def test_a_stale_edit_is_explained_and_can_be_saved_again(page, store):
    field = edit(page, "Prefers morning", "Prefers texts.")
    store.run("write", "-t", "clients", "-k", "calls", "Prefers evening calls.")
    expect(row(page, "Prefers evening calls.")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed while you were editing")
    expect(field).to_have_value("Prefers texts.")
    assert "evening" in store.read("clients.md")
    press(page, "Save")
    expect_notice(page, "Saved.")
    assert "**calls**: Prefers texts." in store.read("clients.md")


def test_a_refused_move_keeps_the_edit_beside_it(page):
    field = edit(page, "Prefers morning", "Prefers texts.")
    page.get_by_label("Move to another topic").fill("../up")
    press(page, "Move")
    expect(page.get_by_role("alert")).to_contain_text("cannot name a topic")
    expect(field).to_have_value("Prefers texts.")


def test_markup_in_a_fact_shows_as_text(page, store):
    markup = '<script>alert(1)</script> <img src="x" onerror="alert(2)"> [a](javascript:alert(3))'
    store.run("write", "--pin", markup)
    # First as the script patches it in, then as each page is sent.
    expect(page.get_by_text(markup)).to_be_visible()
    for tab in ("History", "What the agent sees", "Facts"):
        open_tab(page, tab)
        expect(page.get_by_text(markup)).to_be_visible()
        expect(page.locator("main :is(script, img, a[href^=javascript])")).to_have_count(0)


def test_the_facts_and_the_context_follow_what_is_typed(page):
    page.get_by_label("Search the facts").press_sequentially("invo", delay=60)
    expect(page.locator(".fact .text")).to_have_text(["Invoices go out on the 5th."])
    page.keyboard.type("ices")
    expect(page.get_by_text("as the agent ranks them")).to_be_visible()
    expect(page.get_by_label("Search the facts")).to_have_value("invoices")
    page.reload()
    expect(page.locator(".fact")).to_have_count(1)

    open_tab(page, "What the agent sees")
    page.get_by_label("Message").fill("when should I call?")
    expect(page.locator("pre")).to_contain_text("Prefers morning calls.")


def test_a_purge_needs_its_word(page, store):
    open_tab(page, "Erase")
    page.get_by_label("Name or words").fill("invoices")
    page.keyboard.press("Enter")
    expect(page.get_by_text("would destroy 1 fact")).to_be_visible()
    press(page, "Purge for good")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was destroyed")
    assert "Invoices" in store.read("billing.md")
    page.get_by_label("to confirm").fill("purge")
    page.keyboard.press("Enter")
    expect_notice(page, "Destroyed 1 fact")
    assert "Invoices" not in store.read("billing.md")


def test_a_purge_preview_goes_when_its_words_change(page, store):
    open_tab(page, "Erase")
    words, confirm = page.get_by_label("Name or words"), page.get_by_label("to confirm")
    words.fill("invoices")
    press(page, "Preview")
    expect(row(page, "Invoices go out")).to_be_visible()
    confirm.fill("purge")
    words.fill("calls")
    expect(page.get_by_text("would destroy")).to_have_count(0)
    expect(confirm).to_have_value("")
    confirm.fill("purge")
    press(page, "Purge for good")
    expect(page.get_by_text("A purge of “calls”")).to_be_visible()
    expect(confirm).to_have_value("")
    assert "Prefers morning" in store.read("clients.md")


def test_an_unsaved_edit_goes_along_with_its_fact(page, store):
    field = edit(page, "Prefers morning", "Prefers texts.")
    page.get_by_label("Move to another topic").fill("people")
    press(page, "Move")
    expect_notice(page, "Moved to people.")
    expect(field).to_have_value("Prefers texts.")
    press(page, "Save")
    expect_notice(page, "Saved.")
    assert "Prefers texts." in store.read("people.md")


def test_leaving_a_half_typed_fact_is_asked_about(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="local/main").click()
        page.wait_for_selector(".scripted .facts")
        page.get_by_label("New fact").press_sequentially("Half")
        page.on("dialog", lambda dialog: dialog.dismiss())
        with page.expect_event("dialog") as asked:
            page.get_by_role("link", name="billing").click(no_wait_after=True)
        assert asked.value.type == "beforeunload"
        expect(page.get_by_label("New fact")).to_have_value("Half")


def test_a_source_that_changed_outlasts_a_refused_edit_with_direction_marks(page, store):
    text = "Greets \u2067Dana\u2069"
    store.run("write", text)
    row(page, "Greets").get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Fact", exact=True)).to_have_value(text)
    store.run("write", "--source", "theirs", text)
    label = page.locator(".editing").get_by_label("Label")
    label.fill("a**b")
    press(page, "Save")
    expect(label).to_have_attribute("aria-invalid", "true")
    expect(label).to_be_focused()
    label.fill("hello")
    press(page, "Save")
    expect_notice(page, "Saved.")
    assert f"**hello**: {text} <!-- 2026-03-31 source=theirs" in store.read("general.md")


@pytest.mark.parametrize("is_outdated", [False, True])
def test_a_suggestion_in_which_something_was_typed_can_be_dismissed(page, store, is_outdated):
    store.run("write", "-k", "audit", "The audit starts next week.")
    open_tab(page, "Consolidation")
    page.get_by_label("Better wording").fill("The audit starts on")
    if is_outdated:
        store.run("forget", "general#audit")
        expect(page.get_by_text("no longer holds")).to_be_visible()
    press(page, "Dismiss")
    expect(page.locator(".question")).to_have_count(0)


def test_the_caps_in_the_heading_are_on_one_line(page, store):
    store.append("billing.md", "- Some words to fill the file with.\n" * 400)
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.get_by_text("is over its soft cap")).to_be_visible()
    assert page.locator(".wide small").evaluate("caps => caps.getClientRects().length") == 1


def test_a_fact_is_found_and_corrected_by_keyboard_alone(page, store):
    page.keyboard.type("/calls")
    expect(page.locator(".fact")).to_have_count(1)
    link, field = (
        page.get_by_role("link", name="Edit"),
        page.get_by_label("Fact", exact=True),
    )
    for _ in range(20):
        page.keyboard.press("Tab")
        if link.evaluate("link => link.matches(':focus-visible')"):
            break
    page.keyboard.press("Enter")
    expect(field).to_be_focused()
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    expect(field).to_be_focused()
    page.keyboard.type(" Never on Mondays.")
    page.keyboard.press("Control+Enter")
    expect(link).to_be_focused()
    assert "Prefers morning calls. Never on Mondays." in store.read("clients.md")


def test_it_works_without_script(browser, server, store):
    with browser.new_context() as context:
        context.route("**/script.js*", lambda route: route.abort())
        page = context.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="local/main").click()
        page.get_by_label("Search the facts").fill("invoices")
        press(page, "Search")
        edit(page, "Invoices", "Invoices go out weekly.")
        press(page, "Save")
        expect_notice(page, "Saved.")
    assert "weekly" in store.read("billing.md")


def test_a_stopped_dashboard_is_noticed_and_nothing_typed_is_lost(page, server):
    field = edit(page, "Prefers morning", "Prefers texts.")
    server.terminate()
    assert server.wait(timeout=20) == 0
    expect(page.get_by_text("Not connected")).to_be_visible()
    press(page, "Save")
    expect_notice(page, "does not answer")
    expect(field).to_have_value("Prefers texts.")


@in_each_scheme
def test_every_page_fits_a_phone_and_labels_its_fields(page, store, scheme):
    store.run("write", "-t", "long" * 20, "See https://example.test/" + "path/" * 40)
    store.run("write", "-t", "billing", "Invoices go out on the 10th.")
    store.run("log", "-c", "ticket", "--role", "user", "Hello" * 60)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    for tab in [*TABS, None]:
        if tab:
            open_tab(page, tab)
        else:
            page.get_by_role("link", name="All agents").click()
            page.wait_for_selector(".agents")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab
        fields = page.locator("input:not([type=hidden]), textarea")
        assert fields.evaluate_all("all => all.every(f => f.labels.length || f.ariaLabel)"), tab
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 64) == (scheme == "dark")
