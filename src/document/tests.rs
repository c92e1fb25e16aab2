use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;

fn texts(source: &str) -> Vec<String> {
    let document = Document::parse(source.to_owned());
    document.facts().map(|(_, fact)| fact.wording.text.clone()).collect()
}

fn readings(document: &Document) -> Vec<(Option<String>, usize, Wording)> {
    let reading = |(at, fact): (usize, &Statement)| {
        (document.section_of(at).map(str::to_owned), document.depth(at), fact.wording.clone())
    };
    document.facts().map(reading).collect()
}

fn dated(text: &str) -> Wording {
    let stamp = Stamp { date: NaiveDate::from_ymd_opt(2026, 3, 1), ..Stamp::default() };
    Wording { key: None, text: text.to_owned(), stamp, ..Wording::default() }
}

#[test]
fn every_kind_of_block_is_a_fact() {
    let source = "# T\n\n- item\n  - nested\n\nA paragraph\nover two lines.\n\n> quote\n\n\
                  | a |\n|---|\n| 1 |\n\n```\ncode\n```\n\n<!-- only a comment -->\n\n---\n";
    let facts = ["item\n- nested", "A paragraph\nover two lines.", "> quote"];
    assert_eq!(texts(source), [&facts[..], &["| a |\n|---|\n| 1 |", "```\ncode\n```"]].concat());
}

#[test]
fn sections_are_the_headings_above_without_the_title() {
    let document = Document::parse("# T\n- a\n## X\n### Y\n- b\n## Z\n- c\n".to_owned());
    let sections: Vec<_> = document.facts().map(|(at, _)| document.section_of(at)).collect();
    assert_eq!(sections, [None, Some("X > Y"), Some("Z")]);
}

#[test]
fn no_break_spaces_and_normal_forms_make_no_difference() {
    let document =
        Document::parse("##\u{A0}S\n-\u{A0}cafe\u{301}\u{A0}open\n-\u{A0}Café open.\n".to_owned());
    let facts: Vec<_> = document.facts().collect();
    assert_eq!((facts.len(), document.section_of(facts[1].0)), (2, Some("S")));
    assert_eq!(facts[0].1.wording.gist(), facts[1].1.wording.gist());
}

#[test]
fn both_spellings_of_a_key_are_read() {
    let document = Document::parse("- **One**: a\n- **Two:** b\n- **Three** c\n".to_owned());
    let keys: Vec<_> = document.facts().map(|(_, fact)| fact.wording.key.as_deref()).collect();
    assert_eq!(keys, [Some("One"), Some("Two"), None]);
}

#[test]
fn rewording_changes_only_that_facts_bytes() {
    let mut document = Document::parse("Prose.\r\n\r\n*  **K:** old\r\n*  other\r\n".to_owned());
    document.reword(1, &Wording { key: Some("K".into()), ..dated("new") }).unwrap();
    assert_eq!(
        document.source(),
        "Prose.\r\n\r\n*  **K:** new <!-- 2026-03-01 -->\r\n*  other\r\n"
    );
}

#[test]
fn a_table_takes_its_stamp_on_the_next_line() {
    let table = "| a |\n|---|\n| 1 |";
    let mut document = Document::parse(format!("{table}\n"));
    document.reword(0, &dated(table)).unwrap();
    assert_eq!(document.source(), format!("{table}\n<!-- 2026-03-01 -->\n"));
}

#[test]
fn a_block_that_becomes_a_sentence_keeps_its_lead_in() {
    let mut document = Document::parse("Reset it like this.\n\n```\nmake\n```\n".to_owned());
    document.reword(1, &dated("Ask Dana.")).unwrap();
    assert_eq!(document.source(), "Reset it like this.\n- Ask Dana. <!-- 2026-03-01 -->\n");
}

#[test]
fn a_fence_that_never_closes_does_not_swallow_a_new_fact() {
    let mut document = Document::parse("# T\n\n```\nopen".to_owned());
    document.add(None, &dated("new")).unwrap();
    assert_eq!(texts(document.source()), ["new", "```\nopen"]);
}

#[test]
fn front_matter_is_read_even_where_it_is_not_yaml() {
    for (line, description) in [("see PR #762", "see PR #762"), ("rule: first", "rule: first")] {
        let document = Document::parse(format!("---\ndescription: {line}\ntags: [a\n---\n- x\n"));
        let front = document.front_matter().unwrap();
        assert_eq!(front.text("description").as_deref(), Some(description));
        assert!(front.broken_at().is_some());
        assert_eq!(document.facts().count(), 1);
    }
}

const MARKUP: &str = "(- |\\* |1\\. |  |    |\t|> |#{1,3} |```|~~~|---|===|\\| a \\||\\|---\\||<!--|-->|<div>|<pre>|\
                      <!-- 2026-01-02 pinned -->|\\*\\*k\\*\\*: |a: b|a:|\\*\\*b\\*\\*|2\\. |%%| \\^a1b2|word|x|é|\\\\|\n|\n|\n|\n\n|\r\n)";

fn markdown() -> impl Strategy<Value = String> {
    proptest::string::string_regex(&format!("{MARKUP}{{0,30}}")).unwrap()
}

fn fact_text() -> impl Strategy<Value = String> {
    let text = proptest::string::string_regex(&format!("({MARKUP}|\\PC){{1,10}}")).unwrap();
    text.prop_map(|text| text.trim().to_owned()).prop_filter("blank", |text| !text.is_empty())
}

/// Files as people and mem write them: items of every marker, prose, comments and nested sections.
fn notes() -> impl Strategy<Value = String> {
    let block = "(- [a-c]\n|\\* [a-c]\n|- \\*\\*k\\*\\*: v <!-- 2026-01-02 -->\n|\n1\\. one\n|\nProse\\.\n\n|\
                 \n<!-- note -->\n|\n?## [AB]\n\n?|\n### [XY]\n)";
    proptest::string::string_regex(&format!("# T\n\n?{block}{{0,12}}")).unwrap()
}

/// A section, a text, and perhaps the pick of a fact to reword with it instead of adding it.
type Edit = (Option<String>, String, Option<usize>);

fn edits(text: impl Strategy<Value = String>) -> impl Strategy<Value = Vec<Edit>> {
    let section = prop::option::of("[ABC]( > [XYZ])?");
    prop::collection::vec((section, text, prop::option::weighted(0.3, 0..30_usize)), 0..10)
}

/// Makes edits one by one, and gathered. Returns both results, unless one of the edits fails.
fn singly_and_gathered(source: String, edits: &[Edit]) -> Option<(Document, Document)> {
    let mut gathered = Document::parse(source);
    let (mut singly, mut revision) = (gathered.clone(), Revision::of(&gathered));
    let mut unpicked: Vec<(usize, usize)> =
        gathered.facts().map(|(at, _)| at).enumerate().collect();
    let mut written = Vec::new();
    for (_, text, pick) in edits {
        let Some(pick) = pick.and_then(|pick| pick.checked_rem(unpicked.len())) else { continue };
        let (position, block) = unpicked.remove(pick);
        let now = singly.facts().nth(position).unwrap().0;
        singly.reword(now, &dated(text)).ok()?;
        revision.reword(&gathered, PlannedFact::Held(block), dated(text));
        written.push((PlannedFact::Held(block), text));
    }
    for (section, text, _) in edits.iter().filter(|(.., pick)| pick.is_none()) {
        singly.add(section.as_deref(), &dated(text)).ok()?;
        written.push((
            revision.add(Addition { section: section.clone(), ..Addition::item(dated(text)) }),
            text,
        ));
    }
    let Ok(placement) = revision.apply(&mut gathered) else {
        // Whether an arrow would end a comment that has lost its end depends on the edits' order.
        // So does whether a lead-in and its block can both be reworded.
        let has_lead_in = singly.blocks.iter().any(|block| block.lead_in.is_some());
        assert!(has_lead_in || edits.iter().any(|(_, text, _)| text.contains("-->")));
        return None;
    };
    for (planned, text) in written {
        assert_eq!(&gathered.reading(placement.block_of(planned)).unwrap().wording.text, text);
    }
    Some((singly, gathered))
}

#[test]
fn an_arrow_in_a_new_fact_ends_no_comment_far_above_it() {
    let mut document = Document::parse("<!-- draft\n\n- a\n- b\n- c\n- d\n".to_owned());
    let before = readings(&document).len();
    document.add(None, &dated("Flow: x -->\ny")).unwrap();
    assert_eq!(readings(&Document::parse(document.source().to_owned())).len(), before + 1);
}

fn seeded() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_can_be_added_to_any_document(
        source in markdown(),
        text in fact_text(),
        section in prop::option::of("(word|New|word > x)"),
    ) {
        let mut document = Document::parse(source);
        let mut before = readings(&document);
        let Ok(block) = document.add(section.as_deref(), &dated(&text)) else {
            // No heading can follow a block that never closes, and one before it would claim it.
            let probe = Document::parse(format!("{}\n\n## probe\n", document.source()));
            prop_assert!(section.is_some() && Revision::of(&probe).sections_named("probe").is_empty());
            return Ok(());
        };
        before.insert(document.facts().position(|(at, _)| at == block).unwrap(), (section, 0, dated(&text)));
        prop_assert_eq!(readings(&document), before);
        prop_assert_eq!(&Document::parse(document.source().to_owned()), &document);
    }

    #[test]
    fn any_fact_can_be_reworded(source in markdown(), text in fact_text(), pick in 0..30_usize) {
        let mut document = Document::parse(source + "\n\n- last\n");
        let mut expected = readings(&document);
        prop_assume!(!expected.is_empty());
        let position = pick % expected.len();
        let block = document.facts().nth(position).unwrap().0;
        match document.reword(block, &dated(&text)) {
            Ok(_) => expected[position].2 = Wording { step: expected[position].2.step, ..dated(&text) },
            // The text would end a comment above it that has lost its own end.
            Err(_) if text.contains("-->") && document.source().contains("<!--") => {}
            // As a quote or a list it could not introduce, or be introduced, as it did.
            Err(_) => prop_assert!(document.is_lead_in(block) || document.depth(block) > 0),
        }
        prop_assert_eq!(readings(&document), expected);
        prop_assert_eq!(&Document::parse(document.source().to_owned()), &document);
    }

    #[test]
    fn gathered_edits_spell_notes_as_single_ones_do(source in notes(), edits in edits("[a-f]{1,2}")) {
        let (singly, gathered) = singly_and_gathered(source, &edits).unwrap();
        // A new section takes its bullet from the item that is above it at the time.
        let spelling = |document: &Document| document.source().replace("\n* ", "\n- ");
        prop_assert_eq!(spelling(&gathered), spelling(&singly));
    }

    #[test]
    fn gathered_edits_read_as_single_ones_do(source in markdown(), edits in edits(fact_text())) {
        let both = singly_and_gathered(source, &edits);
        prop_assume!(both.is_some());
        let (singly, gathered) = both.unwrap();
        prop_assert_eq!(readings(&gathered), readings(&singly));
        prop_assert_eq!(&Document::parse(gathered.source().to_owned()), &gathered);
    }

    #[test]
    fn older_files_come_back_together_as_one_by_one(
        live in notes(),
        older in prop::collection::vec(notes(), 0..6),
    ) {
        let all_of = |source: String| {
            let document = Document::parse(source);
            let coming = document.find(|body| !matches!(body, Body::Title(_))).collect();
            (document, coming)
        };
        let older: Vec<_> = older.into_iter().map(all_of).collect();
        let mut together = Document::parse(live);
        let mut singly = together.clone();
        older.chunks(1).for_each(|one| singly.put_back(one).unwrap());
        together.put_back(&older).unwrap();
        prop_assert_eq!(readings(&together), readings(&singly));
    }

    #[test]
    fn any_facts_can_be_removed(source in markdown(), picks in any::<u32>()) {
        let mut document = Document::parse(source);
        let is_picked = |position: usize| picks >> (position % 32) & 1 == 1;
        let picked = document.facts().enumerate().filter(|(position, _)| is_picked(*position));
        let gone: BTreeSet<usize> = document.departing(picked.map(|(_, (at, _))| at).collect());
        let kept = document.facts().zip(readings(&document)).filter(|((at, _), _)| !gone.contains(at));
        let kept: Vec<_> = kept.map(|(_, reading)| reading).collect();
        document.remove(&gone).unwrap();
        prop_assert_eq!(readings(&document), kept);
    }
}
