//! Taking a phrase out of a document or a history entry.
//!
//! Only what somebody said can hold the phrase. Dates, flags, list numbers and mem's own lines do
//! not, or purging `12` would take every fact of December.

use std::collections::BTreeSet;

use crate::document::{Body, Document, Stamp, Wording};
use crate::snapshot::{self, index, stub};
use crate::store;
use crate::store::history::Entry;
use crate::store::layout::{self, CONVERSATIONS};
use crate::text::encoding::readable;
use crate::text::lines;
use crate::text::phrase::Phrase;
use crate::transaction::turn_edits;

/// Stands where the phrase stood in a lead-in or front matter, or in a heading or name that must stay.
pub(crate) const FILLER: &str = "purged";

/// A document without the phrase.
pub(crate) struct Scrubbed {
    /// `None` if the file goes whole.
    pub text: Option<String>,
    /// The blocks that go, or lose the phrase.
    pub blocks: Vec<usize>,
    /// How many of them are facts that go.
    pub facts: usize,
}

/// Returns the name that somebody gave a file: its topic's, or its conversation's.
pub(crate) fn given_name(path: &str) -> &str {
    let conversation = path
        .strip_prefix(CONVERSATIONS)
        .and_then(|rest| Some(rest.strip_prefix('/')?.split_once('/')?.0));
    conversation.or(layout::topic_of(path).filter(|_| path != store::INDEX)).unwrap_or_default()
}

/// Tells whether a topic's file is named for the phrase: by its own name, its title or its front matter.
pub(super) fn is_named(phrase: &Phrase, path: &str, document: &Document) -> bool {
    let title =
        document.title().and_then(|at| document.blocks()[at].heading()).map(|it| it.text.clone());
    let front = document.front_matter();
    let names = front.iter().flat_map(|it| ["name", "title"].map(|name| it.text(name))).flatten();
    layout::topic_of(path).is_some()
        && path != store::INDEX
        && names.chain(title).chain([given_name(path).to_owned()]).any(|name| phrase.is_in(&name))
}

/// Returns the blocks of each section that is named for the phrase, with its heading, and of each list
/// whose lead-in is little more than the phrase. They are about it, whether they hold it or not.
pub(super) fn named_parts(phrase: &Phrase, document: &Document) -> BTreeSet<usize> {
    /// As in `Notes on NAME:`.
    const MOST_OTHER_WORDS: usize = 2;
    let is_name = |wording: &Wording| {
        let label = format!("{} {}", wording.key.as_deref().unwrap_or_default(), wording.text);
        let rest = phrase.replaced(&label, " ");
        let words = rest.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        rest != label && words.count() <= MOST_OTHER_WORDS
    };
    let mut named = BTreeSet::new();
    for (at, block) in document.blocks().iter().enumerate() {
        let is_named = match &block.body {
            Body::Section(heading) => phrase.is_in(&heading.text),
            Body::Fact(fact) => document.is_lead_in(at) && is_name(&fact.wording),
            _ => false,
        };
        if is_named || block.under.iter().chain(&block.lead_in).any(|above| named.contains(above)) {
            named.insert(at);
        }
    }
    named.retain(|at| {
        !matches!(document.blocks()[*at].body, Body::Stub | Body::Fold | Body::Link(_))
    });
    named.retain(|at| !document.lines_of(*at).starts_with("<!-- mem:"));
    named
}

/// Returns `None` if nothing in the document is about the phrase, but for the blocks that `spares`
/// names. With `goes_whole`, all of it is.
pub(crate) fn document(
    phrase: &Phrase,
    (path, goes_whole): (&str, bool),
    document: &Document,
    spares: &dyn Fn(&Document, usize) -> bool,
) -> Option<Scrubbed> {
    let count_facts = |blocks: &BTreeSet<usize>| {
        blocks.iter().filter(|at| document.blocks()[**at].statement().is_some()).count()
    };
    let all: BTreeSet<usize> = document.find(|_| true).collect();
    if goes_whole && !all.iter().any(|at| spares(document, *at)) {
        return Some(Scrubbed {
            text: None,
            facts: count_facts(&all),
            blocks: Vec::from_iter(all),
        });
    }
    let mut named = match goes_whole {
        true => document.facts().map(|(at, _)| at).collect(),
        false => named_parts(phrase, document),
    };
    let spared: Vec<usize> = named.iter().copied().filter(|at| spares(document, *at)).collect();
    named = &named - &document.with_context(spared);
    let holding =
        all.into_iter().filter(|at| holds(phrase, path, document, *at) && !spares(document, *at));
    let blocks = Vec::from_iter(&holding.collect::<BTreeSet<_>>() | &named);
    if blocks.is_empty() {
        return None;
    }
    // Each block is cut with the blank lines after it.
    let mut text = document.source().to_owned();
    let start_of = |at: usize| {
        document
            .blocks()
            .get(at)
            .map_or(document.source().len(), |it| lines::start_of(document.source(), it.span.start))
    };
    for at in named.iter().rev() {
        text.replace_range(start_of(*at)..start_of(at + 1), "");
    }
    let (text, facts) = without_phrase(phrase, path, &snapshot::parse(path, text), spares);
    Some(Scrubbed { text: Some(text), blocks, facts: facts + count_facts(&named) })
}

/// Returns a document's text without the blocks that hold the phrase, and how many were facts.
fn without_phrase(
    phrase: &Phrase,
    path: &str,
    document: &Document,
    spares: &dyn Fn(&Document, usize) -> bool,
) -> (String, usize) {
    let holding = document.find(|_| true).filter(|at| holds(phrase, path, document, *at));
    let holding: Vec<usize> = holding.filter(|at| !spares(document, *at)).collect();
    let is_frame =
        |body: &Body| matches!(body, Body::FrontMatter | Body::Title(_) | Body::Section(_));
    let mut gone: BTreeSet<usize> =
        holding.iter().copied().filter(|at| !is_frame(&document.blocks()[*at].body)).collect();
    // Facts that stay must keep what they depend on, so their label loses only the phrase.
    let mut rest = document.clone();
    for at in (&gone - &document.departing(gone.clone())).into_iter().rev() {
        let Some(fact) = document.reading(at).filter(|_| document.is_label(at)) else { continue };
        let (mut trial, mut wording) = (rest.clone(), fact.wording.clone());
        for part in wording.key.iter_mut().chain([&mut wording.text]) {
            *part = phrase.replaced(part, FILLER);
        }
        let is_same_shape =
            trial.reword(at, &wording).is_ok() && trial.blocks().len() == rest.blocks().len();
        if is_same_shape && !holds(phrase, path, &trial, at) {
            rest = trial;
            gone.remove(&at);
        }
    }
    let facts = gone.iter().filter(|at| document.blocks()[**at].statement().is_some()).count();
    if rest.remove(&gone).is_err() {
        // However the lines around them will read, these have to go.
        let staying = rest.find(|_| true).filter(|at| !gone.contains(at));
        rest = snapshot::parse(path, staying.flat_map(|at| [rest.lines_of(at), "\n"]).collect());
    }
    let mut text = rest.source().to_owned();
    for at in rest.find(is_frame).rev() {
        let span = said_in(path, &rest, at);
        if phrase.is_in(&readable(&text[span.clone()])) && !spares(&rest, at) {
            text.replace_range(
                span.clone(),
                &phrase.replaced(&readable(&rest.source()[span]), FILLER),
            );
        }
    }
    (text, facts)
}

pub(crate) fn holds(phrase: &Phrase, path: &str, document: &Document, block: usize) -> bool {
    let spelled = readable(&document.source()[said_in(path, document, block)]);
    match &document.blocks()[block].body {
        Body::Fact(fact) => {
            let Wording { key, text, asides, stamp: Stamp { source, unknown, .. }, .. } =
                &fact.wording;
            let labelled = format!("{} {text}", key.as_deref().unwrap_or_default());
            [labelled, unknown.join(" ")]
                .iter()
                .chain(source)
                .chain(asides)
                .any(|part| phrase.is_in(part))
        }
        Body::Link(link) => {
            let description = link.description.as_deref().filter(|text| *text != index::MENTION);
            [&link.title, given_name(&link.target)]
                .into_iter()
                .chain(description)
                .any(|part| phrase.is_in(part))
        }
        // A stub's link follows its topic, should that be renamed.
        Body::Stub if stub::is_plain_stub(&spelled) => false,
        Body::Fold => false,
        Body::Layout if spelled.starts_with("<!-- mem:") => false,
        _ => phrase.is_in(&spelled),
    }
}

/// Returns the span of a block, less the lines that mem put at the top of an archive file.
fn said_in(path: &str, document: &Document, block: usize) -> std::ops::Range<usize> {
    let span = document.blocks()[block].span.clone();
    if !layout::is_archived(path) || document.blocks()[block].body != Body::FrontMatter {
        return span;
    }
    let own = lines::split(document.lines_of(block)).zip(["---", "reason:", "archived:"]);
    span.start
        + own
            .take_while(|(line, name)| line.starts_with(name))
            .map(|(line, _)| line.len())
            .sum::<usize>()..span.end
}

/// Takes the phrase out of an entry, and tells whether anything worth undoing is left.
pub(super) fn entry(phrase: &Phrase, entry: &mut Entry, drop_named: impl Fn(&mut Entry)) -> bool {
    let before = entry.patches.clone();
    drop_named(entry);
    entry.patches.retain(|patch| !phrase.is_in(given_name(&patch.path)));
    let mut has_facts = false;
    for patch in &mut entry.patches {
        if turn_edits::is_of_turns(patch) {
            turn_edits::purge(phrase, patch);
            has_facts = true;
            continue;
        }
        let path = patch.path.clone();
        let scrubbed = |run: &[String]| {
            document(phrase, (&path, false), &snapshot::parse(&path, run.concat()), &|_, _| false)
        };
        // Lines of a longer fact go with it, whichever of its lines holds the phrase.
        patch.hunks.retain(|hunk| {
            hunk.rest.is_empty()
                || [&hunk.rest, &hunk.removed, &hunk.added]
                    .iter()
                    .all(|run| scrubbed(run).is_none())
        });
        for run in patch.lines_mut() {
            if let Some(scrubbed) = scrubbed(run) {
                *run =
                    lines::split(&scrubbed.text.unwrap_or_default()).map(str::to_owned).collect();
            }
            has_facts |= snapshot::parse(&path, run.concat()).facts().next().is_some();
        }
    }
    // The reason may name a topic or conversation.
    entry.reason = phrase.replaced(&entry.reason, FILLER);
    entry.caller = entry.caller.take().map(|name| phrase.replaced(&name, FILLER));
    has_facts || entry.patches == before
}
