use super::*;

fn read(text: &str) -> Sentence {
    Sentence::new(None, text, &mut Analyzer::default())
}

fn replaces(old: &str, new: &str) -> bool {
    read(new).change_to(&read(old)) > Some(Change::Possible)
}

#[test]
fn events_and_what_is_going_on_are_passing() {
    for text in [
        "Watered the plants.",
        "Dana is running late.",
        "Quiet in the shop today.",
        "Pushed the branch to origin.",
        "Has anyone seen the stapler?",
        "Looking up the order now.",
        "The page loaded in 20 ms just now.",
        "Waiting for the supplier to write back.",
    ] {
        assert!(read(text).is_passing(), "{text}");
    }
    for text in [
        "Mr Okoro is allergic to penicillin.",
        "Abandoned carts expire after 14 days.",
        "The agreed notice period ends on 3 June.",
        "Raised the upload limit to 20 MB.",
        "Dana moved to York.",
        "We chose Postgres for its window functions.",
        "Die Praxis öffnet um acht.",
    ] {
        assert!(!read(text).is_passing(), "{text}");
    }
}

#[test]
fn a_question_asks_of_events_or_of_states() {
    for text in ["What has Mia painted?", "Who rang about the boiler?", "Where has Tom been?"] {
        assert!(read(text).asks_of_events(), "{text}");
    }
    for text in ["Where is the site hosted?", "Who insures Rose House?", "Fixed the build"] {
        assert!(!read(text).asks_of_events(), "{text}");
    }
}

#[test]
fn another_value_a_denial_or_an_announced_change_replaces() {
    for (old, new) in [
        ("Dana lives in Leeds.", "Dana moved to York."),
        ("Dana moved to York.", "Dana moved to Hull."),
        ("The rent is £1,200 a month.", "The rent is £1,290 a month."),
        ("The docs are hosted on Netlify.", "The docs are hosted on Cloudflare Pages."),
        ("Priya owns the billing service.", "Tomas owns the billing service."),
        ("We accept American Express.", "We stopped accepting American Express."),
        ("Bookings are taken in TableNest.", "We switched from TableNest to Covera."),
        ("Minimum supported Android is 9.", "Minimum supported Android is 11."),
        ("Tickets are tracked in Jira.", "Jira was replaced by Linear."),
        ("Ana runs the night shift.", "Raj has taken over the night shift from Ana."),
        ("Invoices are kept in Xero.", "Moved all invoices off Xero."),
        ("Java version: 17, pinned in the image.", "Java version: 21, pinned in the image."),
        ("Die Miete beträgt 900 Euro.", "Die Miete beträgt 950 Euro."),
    ] {
        assert!(replaces(old, new), "{old} {new}");
    }
}

#[test]
fn another_subject_or_one_more_of_many_does_not() {
    for (old, new) in [
        ("Dana lives in Leeds.", "Dana's brother moved to York."),
        ("Bea lives in Bath.", "Bea moved to Bath in 2019."),
        ("Mr Okoro is allergic to penicillin.", "Mr Okoro is allergic to latex."),
        ("Room 4 seats 10 people.", "Room 5 seats 14 people."),
        ("The firewall allows port 443.", "The firewall allows port 22."),
        ("The app runs on iOS.", "The app now runs on Android as well."),
        ("Mrs Pratt visited on 4 May.", "Mrs Pratt visited on 11 May."),
        ("Never commit generated files.", "Never commit large files."),
        ("Ana works in Leeds.", "Raj has moved to a flat near Ana."),
        ("£50 a month goes to charity.", "Switched the phone to Telco, £9 a month."),
        ("Reports are sent by mail.", "Reports can now be filtered."),
    ] {
        assert!(!replaces(old, new), "{old} {new}");
    }
}

#[test]
fn like_sentences_restate_only_with_another_value_for_the_same_subject() {
    let restates = |old: &str, new: &str| read(new).restates_same_matter(&read(old));
    assert!(restates("Logs are deleted after 90 days.", "Retention for logs is 45 days."));
    assert!(!restates("Logs are deleted after 90 days.", "Logs are compressed."));
    assert!(!restates("Car insurance renews in May.", "Home insurance renews in June."));
    assert!(!restates("Room 4 seats 10 people.", "Room 5 seats 14 people."));
}

proptest::proptest! {
    #[test]
    fn any_two_texts_are_compared(texts in [r"((is|moved|to|from|not|4|Dana|\PC{1,3}) ){0,6}"; 2]) {
        let [old, new] = texts.each_ref().map(|text| read(text));
        let _ = (new.change_to(&old), new.changes_same_matter(&old), new.is_passing(), new.is_standing());
        proptest::prop_assert!(old.change_to(&old) < Some(Change::Restated) || old.announces_change());
    }
}
