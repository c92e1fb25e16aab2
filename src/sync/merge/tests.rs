use foldhash::HashSet;
use proptest::prelude::*;

use super::*;
use crate::sync::Origin;
use crate::sync::files::contents;

/// Has every fact of ours written at one minute past, and every one of theirs at another.
fn minutes(ours: i64, theirs: i64) -> impl Fn(&Wording, bool) -> DateTime<Utc> {
    move |_, is_ours| now() + chrono::TimeDelta::minutes(if is_ours { ours } else { theirs })
}

type Texts<'a> = &'a [(&'a str, &'a str)];

const LAST_READ: &str = "archive/a/2026-03-31T090000Z.md";

fn now() -> DateTime<Utc> {
    "2026-03-31T09:00:00Z".parse().unwrap()
}

fn files(texts: Texts<'_>) -> Files {
    texts
        .iter()
        .map(|(path, text)| ((*path).to_owned(), TextFile::new((*text).to_owned())))
        .collect()
}

fn merged_at(
    times: impl Fn(&Wording, bool) -> DateTime<Utc>,
    base: Texts<'_>,
    ours: Texts<'_>,
    theirs: Texts<'_>,
) -> Merged {
    let times = ChangeTimes { stated: &times, was_removed_last: &|_| false };
    merge(Sides { base: files(base), ours: files(ours), theirs: files(theirs) }, &times, now())
}

/// Checks that the result is `expected`, whichever side is ours.
#[track_caller]
fn check(base: Texts<'_>, one: Texts<'_>, other: Texts<'_>, expected: Texts<'_>) {
    assert_eq!(merged_at(minutes(0, 0), base, one, other).files, files(expected));
    assert_eq!(merged_at(minutes(0, 0), base, other, one).files, files(expected));
}

#[track_caller]
fn check_file(base: &str, one: &str, other: &str, expected: &str) {
    check(&[("a.md", base)], &[("a.md", one)], &[("a.md", other)], &[("a.md", expected)]);
}

fn text(base: &str, ours: &str, theirs: &str) -> String {
    let merged =
        merged_at(minutes(0, 0), &[("a.md", base)], &[("a.md", ours)], &[("a.md", theirs)]);
    merged.files["a.md"].text.clone()
}

#[test]
fn additions_stay_in_their_sections() {
    assert_eq!(
        text(
            "# A\n\n- a\n\n## S\n\n- s\n",
            "# A\n\n- a\n- o\n\n## S\n\n- s\n\n### Inner\n\nOurs.\n",
            "# A\n\n- a\n- t\n\n## S\n\n- s\n\n## T\n\n| x |\n|---|\n"
        ),
        "# A\n\n- a\n- t\n- o\n\n## S\n\n- s\n\n### Inner\n\nOurs.\n\n## T\n\n| x |\n|---|\n"
    );
}

#[test]
fn layout_and_line_ends_stay() {
    check_file(
        "*  a\r\n\r\n\r\n<!-- note -->\r\n\r\n*  b\r\n*  c",
        "*  A1\r\n*  a\r\n\r\n\r\n<!-- note -->\r\n\r\n*  b\r\n*  c",
        "*  a\r\n\r\n\r\n<!-- note -->\r\n\r\n*  c",
        "*  A1\r\n*  a\r\n\r\n\r\n<!-- note -->\r\n\r\n*  c",
    );
    check_file("- a\n- b\n", "- a\r\n- b\r\n", "- b\n- c\n", "- b\r\n- c\r\n");
}

#[test]
fn a_new_order_stays() {
    check_file(
        "- a\n- b\n- c\n",
        "- c\n- b\n- a\n",
        "- a\n- b\n- b2\n- c\n",
        "- c\n- b\n- b2\n- a\n",
    );
}

#[test]
fn an_edit_beats_a_delete_but_a_renewed_date_does_not() {
    let base = "- **k**: 1 <!-- 2026-01-01 -->\n- b\n";
    for (edited, stays) in [
        ("- **k**: 2 <!-- 2026-01-01 -->\n- b\n", true),
        ("- **k**: 1 <!-- 2026-01-01 pinned -->\n- b\n", true),
        ("- **k**: 1 <!-- 2026-01-01 until=2027-01-01 -->\n- b\n", true),
        ("- **k**: 1 <!-- 2026-02-02 -->\n- b\n", false),
        ("* **k:** 1 <!-- 2026-02-02 source=mail -->\n- b\n", false),
    ] {
        check_file(base, edited, "- b\n", if stays { edited } else { "- b\n" });
    }
}

#[test]
fn a_renewal_does_not_undo_a_replacement_and_flags_add_up() {
    let base = "- **k**: 1 <!-- 2026-01-01 -->\n";
    let renewed = "- **k**: 1 <!-- 2026-03-03 pinned -->\n";
    check_file(
        base,
        renewed,
        "- **k**: 2 <!-- 2026-02-02 -->\n",
        "- **k**: 2 <!-- 2026-02-02 pinned -->\n",
    );
    let both = "- **k**: 1 <!-- 2026-03-03 pinned source=mail -->\n";
    check_file(base, renewed, "- **k**: 1 <!-- 2026-02-02 source=mail -->\n", both);
}

#[test]
fn the_newer_value_of_a_key_stays_and_the_other_is_archived() {
    let (old, new) = ("- **k**: old <!-- 2026-01-01 -->\n", "- **K**: new <!-- 2026-01-02 -->\n");
    let file_set =
        format!("---\nreason: superseded\narchived: 2026-03-31T09:00:00Z\n---\n# A\n\n{old}");
    check(&[], &[("a.md", old)], &[("a.md", new)], &[("a.md", new), (LAST_READ, &file_set)]);

    let same_day = [("a.md", "- **k**: other <!-- 2026-01-01 -->\n")];
    let kept = |times, ours, theirs| merged_at(times, &[], ours, theirs).clashes[0].kept;
    let old = [("a.md", old)];
    assert_eq!(kept(minutes(2, 1), &old, &same_day), Origin::Local);
    assert_eq!(kept(minutes(1, 2), &old, &same_day), Origin::Remote);
    assert_ne!(kept(minutes(1, 1), &old, &same_day), kept(minutes(1, 1), &same_day, &old));
}

#[test]
fn labels_that_people_repeat_are_no_conflict() {
    assert_eq!(
        text("# A\n", "# A\n\nRule one.\n\n**Why:** x\n", "# A\n\nRule two.\n\n**Why:** y\n"),
        "# A\n\nRule two.\n\n**Why:** y\n\nRule one.\n\n**Why:** x\n"
    );
}

#[test]
fn an_item_stays_under_its_lead_in() {
    let base = "Always:\n- restart\n\nNever:\n- restart\n- wipe\n";
    check_file(
        base,
        "Never:\n- restart\n- wipe\n",
        "Always:\n- restart\n- test\n\nNever:\n- wipe\n",
        "Always:\n- test\n\nNever:\n- wipe\n",
    );
    let apart = "\n<!-- -->\n\n- Lunch is at noon.\n";
    check_file(
        base,
        &format!("{base}{apart}"),
        &format!("{base}- rush\n"),
        &format!("{base}- rush\n{apart}"),
    );
    let merged = text("- a\n", "- a\n- b\n", "- a\n\nNever:\n- wipe\n");
    assert_eq!(merged, "- a\n\nNever:\n- wipe\n\n<!-- -->\n\n- b\n");
}

#[test]
fn a_lead_in_that_is_reworded_added_or_removed_brings_nothing_back() {
    let [old, new] = ["Never:\n", "Never on Fridays:\n"];
    for (before, after) in [(old, new), ("", new), (old, "")] {
        let list = |lead_in: &str, items: &str| format!("{lead_in}- restart\n{items}");
        let [base, changed] = [before, after].map(|lead_in| list(lead_in, "- wipe\n- **k**: 1\n"));
        check_file(&base, &changed, &list(before, "- **k**: 2\n"), &list(after, "- **k**: 2\n"));
    }
    let [base, changed] = [old, new].map(|lead_in| format!("{lead_in}- restart\n- wipe\n"));
    check_file(&base, &changed, &format!("{base}- rush\n"), &format!("{changed}- rush\n"));
    let (file_set, rest) = ((LAST_READ, "Never:\n- restart\n"), changed.replace("- restart\n", ""));
    check(
        &[("a.md", &base)],
        &[("a.md", &changed)],
        &[("a.md", "Never:\n- wipe\n"), file_set],
        &[("a.md", &rest), file_set],
    );
}

#[test]
fn hermess_entries_are_merged_one_by_one() {
    assert_eq!(
        text("a\n§\nb", "a\n§\nb\n§\nours", "b\n§\ntheirs\n\nmore"),
        "b\n§\ntheirs\n\nmore\n§\nours"
    );
}

#[test]
fn a_deleted_topic_keeps_only_what_was_written_to_it_since() {
    let base = [("a.md", "---\ndescription: d\n---\n# A\n\n## S\n\n- a <!-- 2026-01-01 -->\n")];
    let grown = [("a.md", &*format!("{}- b\n", base[0].1))];
    check(&base, &[], &grown, &[("a.md", "---\ndescription: d\n---\n# A\n\n## S\n\n- b\n")]);
    check(&base, &[], &[("a.md", &base[0].1.replace("01-01", "02-02"))], &[]);
}

#[test]
fn front_matter_is_merged_by_field() {
    check_file(
        "---\na: 1\nb:\n  - x\nc: 1\n---\n- f\n",
        "---\na: 2 # why\nb:\n  - x\nc: 1\n---\n- f\n",
        "---\na: 1\nb:\n  - x\n  - y\n---\n- f\n",
        "---\na: 2 # why\nb:\n  - x\n  - y\n---\n- f\n",
    );
}

#[test]
fn what_one_side_archived_and_the_other_forgot_or_replaced_is_gone() {
    let base = [("a.md", "- a\n- b\n- **k**: 1\n- z\n")];
    let capped = [("a.md", "- z\n"), (LAST_READ, "- a\n- b\n- **k**: 1\n")];
    let edited = [("a.md", "- b\n- **k**: 2\n- z\n")];
    check(&base, &capped, &edited, &[("a.md", "- **k**: 2\n- z\n"), (LAST_READ, "- b\n")]);
    check(&base, &capped, &[("a.md", "- z\n- y\n")], &[("a.md", "- z\n- y\n")]);
}

#[test]
fn a_fact_lives_in_one_place() {
    let base = [("a.md", "- a\n- z\n")];
    let archived = [("a.md", "- z\n"), (LAST_READ, "- a\n")];
    let moved = [("a.md", "- z\n"), ("b.md", "- a\n")];
    check(&base, &archived, &moved, &moved);
    let pinned = [("a.md", "- a <!-- pinned -->\n- z\n")];
    check(&base, &archived, &pinned, &pinned);
    check(&[], &archived, &base, &base);
    let later = [("a.md", "- z\n"), ("archive/a/later.md", "- a\n")];
    assert_eq!(merged_at(minutes(0, 0), &base, &archived, &later).files, files(&later));
}

#[test]
fn flags_count_when_a_fact_moves() {
    let (plain, pinned) = ("- a <!-- 2026-01-01 -->\n", "- a <!-- 2026-01-01 pinned -->\n");
    let moved = |fact| [("a.md", ""), ("b.md", fact)];
    let (base, forgotten) = ([("a.md", plain)], [("a.md", "")]);
    check(&base, &forgotten, &moved(pinned), &moved(pinned));
    assert_eq!(merged_at(minutes(0, 0), &base, &forgotten, &moved(pinned)).warnings.len(), 1);
    check(&[("a.md", pinned)], &forgotten, &moved(pinned), &moved(""));
    check(&[("a.md", pinned)], &base, &moved(pinned), &moved(plain));
}

#[test]
fn the_same_words_in_two_topics_are_two_facts() {
    check(&[], &[("a.md", "- x\n")], &[("b.md", "- x\n")], &[("a.md", "- x\n"), ("b.md", "- x\n")]);
}

#[test]
fn a_dropped_duplicate_does_not_take_the_archived_original_along() {
    let archived = [("a.md", ""), (LAST_READ, "- a\n- A.\n")];
    let merged =
        merged_at(minutes(0, 0), &[("a.md", "- a\n- A.\n")], &archived, &[("a.md", "- a\n")]);
    assert_eq!(parse(LAST_READ, merged.files.get(LAST_READ)).facts().count(), 1);
}

#[test]
fn two_archive_files_of_one_name_both_stay() {
    let (cap, expired) = ("---\nreason: cap\n---\n- a\n", "---\nreason: expired\n---\n- b\n");
    let merged = merged_at(minutes(0, 0), &[], &[(LAST_READ, cap)], &[(LAST_READ, expired)]);
    assert_eq!(
        merged.files,
        files(&[(LAST_READ, expired), (&LAST_READ.replace(".md", "-2.md"), cap)])
    );
}

#[test]
fn changes_follow_a_renamed_topic() {
    let base = [("a.md", "# A\n\n- a\n- b\n- **k**: 1\n")];
    let renamed = [("x/b.md", "# B\n\n- a\n- b\n- **k**: 1\n")];
    let changed = [("a.md", "# A\n\n- **k**: 2\n- c\n"), (LAST_READ, "- b\n")];
    let file_set = LAST_READ.replace("/a/", "/x/b/");
    check(
        &base,
        &renamed,
        &changed,
        &[("x/b.md", "# B\n\n- **k**: 2\n- c\n"), (&file_set, "- b\n")],
    );
}

#[test]
fn two_spellings_of_a_topic_become_one() {
    let merged =
        merged_at(minutes(0, 0), &[], &[("Site Map.md", "- a\n")], &[("site-map.md", "- b\n")]);
    assert_eq!(merged.files, files(&[("site-map.md", "- b\n- a\n")]));
}

#[test]
fn what_cannot_be_joined_goes_to_the_archive() {
    let merged = merged_at(minutes(0, 0), &[], &[("a.md", "- ours\n")], &[("a.md", "```\nopen\n")]);
    assert_eq!(merged.files["a.md"].text, "```\nopen\n");
    assert!(merged.files[LAST_READ].text.contains("- ours\n") && merged.warnings.len() == 1);
}

#[test]
fn turns_are_merged_in_the_order_of_their_times() {
    let turn = |hour: u8| format!("{{\"at\":\"2026-03-31T0{hour}:00:00Z\",\"text\":\"t\"}}\n");
    let day = |hours: &[u8]| hours.iter().map(|hour| turn(*hour)).collect::<String>();
    let path = "conversations/c/2026-03-31.jsonl";
    let [base, one, other, all] = [&[1, 2][..], &[1, 2, 4], &[2, 3, 5], &[2, 3, 4, 5]].map(day);
    check(&[(path, &base)], &[(path, &one)], &[(path, &other)], &[(path, &all)]);
}

/// Blocks of every shape. `N` stands for a number that no other block has.
const SHAPES: [&str; 14] = [
    "- item N\n",
    "- item N\n",
    "1. item N\n",
    "  * item N\n    - nested\n",
    "\nParagraph N\n\n",
    "Run-on line N\n",
    "\n> quote N\n\n",
    "\n```\ncode N\n```\n\n",
    "\n    indented N\n\n",
    "\n| cell N |\n|---|\n\n",
    "\n## Section N\n\n",
    "\n### Same\n\n",
    "\n# Top N\n\n",
    "\n---\n\n",
];

fn edits() -> impl Strategy<Value = Vec<(usize, Option<usize>)>> {
    prop::collection::vec((0..99_usize, prop::option::weighted(0.7, 0..SHAPES.len())), 0..8)
}

/// Inserts a block of a shape at each place, or removes the one that is there.
fn edited(mut blocks: Vec<String>, edits: &[(usize, Option<usize>)], first: usize) -> Vec<String> {
    for (number, (place, shape)) in (first..).zip(edits) {
        let at = place % (blocks.len() + 1);
        match shape {
            Some(shape) => blocks.insert(at, SHAPES[*shape].replace('N', &format!("n{number}"))),
            None => drop(blocks.drain(at..blocks.len().min(at + 1))),
        }
    }
    blocks
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_the_layout_no_fact_is_lost_or_brought_back(
        base in edits(), ours in edits(), theirs in edits()
    ) {
        let base = edited(Vec::new(), &base, 100);
        let [ours, theirs] = [(ours, 200), (theirs, 300)].map(|(it, first)| edited(base.clone(), &it, first));
        let sides = Sides { base, ours, theirs }.map(|blocks| files(&[("a.md", &blocks.concat())]));
        // Either side may put a line above a fact that makes it a lead-in, or take that away.
        let words = |files: &Files| -> HashSet<Gist> { contents(files).into_iter().map(Gist::under_any_lead_in).collect() };
        let Sides { base, ours, theirs } = sides.map(words);
        let kept = &(&ours & &theirs) | &(&(&ours | &theirs) - &base);
        let times = ChangeTimes { stated: &minutes(0, 0), was_removed_last: &|_| false };
let merged = merge(sides, &times, now());
        let result = words(&merged.files);
        prop_assert!(result.is_superset(&kept), "{:?}", merged.files);
        // A lead-in that one side removed comes back for a fact that the other put under it.
        let merged_file = parse("a.md", merged.files.get("a.md"));
        let lead_ins = merged_file.gists().filter(|(at, _)| merged_file.is_lead_in(*at));
        let kept = &kept | &lead_ins.map(|(_, gist)| gist.anywhere().under_any_lead_in()).collect();
        prop_assert!(result == kept || !merged.warnings.is_empty(), "{:?}", merged.files);
    }
}
