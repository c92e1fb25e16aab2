//! An agent's files as bundles, redacted.

use foldhash::HashMap;

use super::{Arrival, Bundle, Shelved};
use crate::document::{Addition, Document, Form, Stamp, Wording};
use crate::error::Result;
use crate::memory::digest::Digest;
use crate::memory::layout::{self, INDEX};
use crate::memory::{Fact, Snapshot, index, page};
use crate::text::encoding::readable;
use crate::text::lines;

impl Snapshot<'_> {
    /// Returns each live file and then each archive file: its path, its content, and its facts as
    /// readers get them. A record's number is the position of its fact.
    pub(crate) fn bundles(&self) -> Result<Vec<(String, Bundle, Vec<Fact>)>> {
        let index =
            self.live()?.get(INDEX).and_then(|file| self.redacted(file)).unwrap_or_default();
        let listed: HashMap<&str, &String> = index::links(&index)
            .filter_map(|(_, link)| Some((link.target.as_str(), link.description.as_ref()?)))
            .collect();
        let mut bundles = Vec::new();
        for file in self.live()?.topics() {
            let (mut bundle, facts) = (self.bundle(file), file.facts().collect());
            let typed = listed.get(file.head.path.as_str()).map(|text| (*text).clone());
            bundle.description = bundle.description.or(typed);
            bundles.push((file.head.path.clone(), bundle, facts));
        }
        for (number, file) in self.archive().files.iter().enumerate() {
            let facts = (0..file.head.facts).map(|position| self.archived_fact(number, position));
            bundles.push((
                file.head.path.clone(),
                self.bundle(file),
                facts.collect::<Result<_>>()?,
            ));
        }
        Ok(bundles)
    }

    fn bundle(&self, file: &Digest) -> Bundle {
        let (head, document) = (&file.head, self.redacted(file).unwrap_or_default());
        // Only the file tells what kind of block a fact is, and what else its comment says.
        let by_line: HashMap<usize, _> =
            document.facts().map(|(at, fact)| (document.blocks()[at].line, fact)).collect();
        let arrival = |(record, fact): (usize, Fact)| {
            let Fact { key, section, text, date, until, source, pinned, done, step, line, .. } =
                fact;
            let statement = by_line.get(&line);
            let stamp = statement.map(|statement| &statement.wording.stamp);
            let intact = stamp.filter(|stamp| stamp.source == source);
            let unknown = intact.map(|stamp| stamp.unknown.clone()).unwrap_or_default();
            // A last day that a fact has from its lead-in is not its own.
            let until = stamp.map_or(until, |stamp| stamp.until);
            let asides = statement.map(|own| own.wording.asides.clone()).unwrap_or_default();
            let stamp = Stamp { date, pinned, until, source, unknown };
            let wording = Wording { key, text, stamp, done, step, asides };
            let form = statement.map_or(Form::Item(2), |statement| statement.form);
            Arrival {
                fact: Addition { section, form, ..Addition::item(wording) },
                record,
                may_repeat: false,
            }
        };
        let name = head.path.rsplit('/').next().and_then(layout::stem);
        Bundle {
            topic: file.topic().to_owned(),
            title: head.title.clone(),
            description: head.description.clone(),
            front_matter: document
                .front_matter()
                .filter(|front| front.broken_at().is_none() || head.broken_front.is_some())
                .map(|front| lines::with_ending(&readable(front.fields()), "\n")),
            shelved: layout::is_archived(&head.path)
                .then(|| Shelved { name: name.map(str::to_owned), reason: head.reason.clone() }),
            has_stub: head.has_stub,
            is_copy: true,
            facts: file.facts().enumerate().map(arrival).collect(),
        }
    }

    /// Reads the file of a digest, unless it has been edited since or its name is withheld.
    fn redacted(&self, file: &Digest) -> Option<Document> {
        let (path, hash) = (&file.head.path, file.head.hash);
        let text = self.view.read_text(path).ok()?.filter(|file| file.hash() == hash)?.text;
        let is_clean = file.head.secrets.is_empty();
        Some(page::parse(path, if is_clean { text } else { self.screen.redact_file(path, &text) }))
    }
}
