//! What becomes of one block that either side may have changed.

use std::borrow::Cow;

use super::interleave::merge_named;
use super::outline::{BlockId, BlockVersion};
use super::{ChangeTimes, Sides};
use crate::document::{Body, Document, Stamp, Wording};
use crate::error::{Warning, WarningKind};
use crate::store::layout;
use crate::sync::{Clash, Origin};
use crate::text::dates::local_day;
use crate::text::lines;

/// A block of the merged file.
pub(super) struct MergedBlock<'a> {
    pub from: BlockVersion<'a>,
    /// The lead-in or heading that it should stand under.
    pub parent: Option<BlockId>,
    pub lines: Cow<'a, str>,
    /// How it should read, if it is a fact.
    pub wording: Option<Cow<'a, Wording>>,
}

/// Decides on the blocks of one file, and notes what had to give way.
pub(super) struct BlockMerger<'a> {
    path: &'a str,
    times: &'a ChangeTimes<'a>,
    /// The facts that lost their key to a newer one.
    pub losers: Vec<BlockVersion<'a>>,
    pub clashes: Vec<Clash>,
    pub warnings: Vec<Warning>,
}

impl<'a> MergedBlock<'a> {
    pub fn of(from: BlockVersion<'a>) -> Self {
        Self {
            from,
            parent: from.parent(),
            lines: from.lines().into(),
            wording: from.wording().map(Cow::Borrowed),
        }
    }

    fn stamped(self, stamp: Stamp) -> Self {
        let Some(old) = self.from.wording().filter(|old| old.stamp != stamp) else {
            return self;
        };
        let wording = Wording { stamp, ..old.clone() };
        let mut alone = Document::parse(self.from.lines().to_owned());
        match (alone.blocks().len() == 1).then(|| alone.reword(0, &wording)) {
            Some(Ok(_)) => Self {
                lines: alone.source().to_owned().into(),
                wording: Some(Cow::Owned(wording)),
                ..self
            },
            _ => self,
        }
    }
}

impl<'a> BlockMerger<'a> {
    pub fn new(path: &'a str, times: &'a ChangeTimes<'a>) -> Self {
        Self { path, times, losers: Vec::new(), clashes: Vec::new(), warnings: Vec::new() }
    }

    /// Returns the block as it should be, or `None` if it should go.
    pub fn pick(&mut self, versions: Sides<Option<BlockVersion<'a>>>) -> Option<MergedBlock<'a>> {
        let pick = self.pick_lines(versions)?;
        let parents = versions.map(|version| version.map(BlockVersion::parent));
        Some(MergedBlock { parent: parents.agreed().flatten().unwrap_or(pick.parent), ..pick })
    }

    fn pick_lines(&mut self, versions: Sides<Option<BlockVersion<'a>>>) -> Option<MergedBlock<'a>> {
        if let Some(agreed) = versions.agreed() {
            return agreed.map(MergedBlock::of);
        }
        match versions {
            Sides { base, ours: Some(ours), theirs: Some(theirs) } => {
                Some(self.changed_on_both(base, ours, theirs))
            }
            Sides { base, ours, theirs } => self.changed_and_removed(base?, ours.or(theirs)?),
        }
    }

    /// New words beat a delete, and so does a later pin or `until`. Stating a fact again, or laying
    /// it out anew, is no edit.
    fn changed_and_removed(
        &mut self,
        base: BlockVersion<'a>,
        left: BlockVersion<'a>,
    ) -> Option<MergedBlock<'a>> {
        let (Some(old), Some(new)) = (base.wording(), left.wording()) else {
            return (!matches!(left.body(), Body::Section(_))).then(|| MergedBlock::of(left));
        };
        let is_edited = old.gist() != new.gist()
            || (is_edit(&old.stamp, &new.stamp) && !(self.times.was_removed_last)(old.gist()));
        if is_edited {
            let fact = new.key.as_ref().map_or("a fact".to_owned(), |key| format!("`{key}`"));
            self.warn(format!(
                "{fact} left the file on one side and was edited on the other; it stays"
            ));
        }
        is_edited.then(|| MergedBlock::of(left))
    }

    fn changed_on_both(
        &mut self,
        base: Option<BlockVersion<'a>>,
        ours: BlockVersion<'a>,
        theirs: BlockVersion<'a>,
    ) -> MergedBlock<'a> {
        match (ours.body(), theirs.body()) {
            (Body::Fact(own), Body::Fact(other)) => {
                let old = base.and_then(BlockVersion::wording);
                self.fact(old, (ours, &own.wording), (theirs, &other.wording))
            }
            (Body::FrontMatter, _) => self.front_matter(base, ours, theirs),
            // The later archive file has the greater name.
            (Body::Stub, _) if ours.lines() > theirs.lines() => MergedBlock::of(ours),
            (Body::Title(_), _) if base.is_some() => {
                self.gave_way("the title");
                MergedBlock::of(theirs)
            }
            (Body::Link(_), Body::Link(other)) if other.description.is_none() => {
                MergedBlock::of(ours)
            }
            _ => MergedBlock::of(theirs),
        }
    }

    fn fact(
        &mut self,
        base: Option<&'a Wording>,
        ours: (BlockVersion<'a>, &'a Wording),
        theirs: (BlockVersion<'a>, &'a Wording),
    ) -> MergedBlock<'a> {
        let wordings = Sides { base, ours: Some(ours.1), theirs: Some(theirs.1) };
        let stamps = wordings.map(|wording| wording.map(|it| it.stamp.clone()).unwrap_or_default());
        let pinned = stamps.map(|stamp| stamp.pinned).agreed().unwrap_or(true);
        let texts = wordings
            .map(|wording| wording.map(|it| (&it.key, &it.text, it.done, it.step, &it.asides)));
        let is_ours_newer = || self.age(ours.1, true) > self.age(theirs.1, false);
        let is_ours = match texts.agreed() {
            Some(text) if texts.ours != texts.theirs => text == texts.ours,
            _ => is_ours_newer(),
        };
        let ((winner, won), (loser, lost)) = if is_ours { (ours, theirs) } else { (theirs, ours) };
        if won.gist() == lost.gist() {
            let stamp = &won.stamp;
            return MergedBlock::of(winner).stamped(Stamp {
                date: stamp.date.max(lost.stamp.date),
                pinned,
                until: stamps.map(|it| it.until).agreed().unwrap_or(stamp.until),
                source: stamps.map(|it| &it.source).agreed().unwrap_or(&stamp.source).clone(),
                unknown: stamps.map(|it| &it.unknown).agreed().unwrap_or(&stamp.unknown).clone(),
            });
        }
        if base.is_none_or(|base| base.gist() != lost.gist()) {
            self.losers.push(loser);
            self.clashes.push(Clash {
                topic: layout::topic_of(self.path).unwrap_or_default().to_owned(),
                key: won.key.clone().unwrap_or_default(),
                kept: if is_ours { Origin::Local } else { Origin::Remote },
            });
        }
        // As in a replacement, the pin belongs to the key.
        MergedBlock::of(winner).stamped(Stamp { pinned, ..won.stamp.clone() })
    }

    /// Orders facts alike on every machine: by their date, the time of their operation, then a hash.
    fn age(&self, wording: &Wording, is_ours: bool) -> impl Ord + use<> {
        let time = (self.times.stated)(wording, is_ours);
        (wording.stamp.date.unwrap_or_else(|| local_day(time)), time, wording.gist())
    }

    fn front_matter(
        &mut self,
        base: Option<BlockVersion<'a>>,
        ours: BlockVersion<'a>,
        theirs: BlockVersion<'a>,
    ) -> MergedBlock<'a> {
        let texts = Sides { base, ours: Some(ours), theirs: Some(theirs) }.map(|version| {
            let front = version.and_then(|version| version.document().front_matter());
            lines::with_ending(front.map_or("", |front| front.fields()), "\n")
        });
        let merged = merge_named(&texts.map(|text| fields(text)), |name, theirs| {
            self.gave_way(&format!("`{name}` in the front matter"));
            theirs
        });
        let ending = lines::ending(theirs.lines());
        let lines = lines::with_ending(&format!("---\n{}---\n", merged.concat()), ending);
        MergedBlock { lines: lines.into(), ..MergedBlock::of(theirs) }
    }

    fn gave_way(&mut self, what: &str) {
        self.warn(format!(
            "{what} changed on both sides; the remote's is kept, and ours is in the history"
        ));
    }

    /// The message quotes no fact: apart from its headings, a suspect value could go unnoticed.
    fn warn(&mut self, message: String) {
        self.warnings
            .push(Warning::new(WarningKind::Conflict, format!("{}: {message}", self.path)));
    }
}

/// Tells whether a change to a fact's stamp is one that beats a delete.
pub(super) fn is_edit(old: &Stamp, new: &Stamp) -> bool {
    old.until != new.until || (new.pinned && !old.pinned)
}

/// Splits front matter into its top-level fields and comments, each with its name.
fn fields(text: &str) -> Vec<(&str, &str)> {
    let (mut fields, mut start, mut end) = (Vec::new(), 0, 0);
    let mut lines = lines::split(text).peekable();
    while let Some(line) = lines.next() {
        end += line.len();
        if lines.peek().is_none_or(|next| !next.starts_with([' ', '\t', '-', '\n'])) {
            let field = &text[start..end];
            fields.push((field.split([':', '\n']).next().unwrap_or_default(), field));
            start = end;
        }
    }
    fields
}
