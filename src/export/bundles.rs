//! An agent's files as bundles, redacted.

use foldhash::HashMap;

use crate::document::{Addition, Document, Form, Stamp, Wording};
use crate::error::Result;
use crate::import::add::{ArchiveInfo, Bundle, IncomingFact};
use crate::snapshot::{self, Fact, FileFacts, Snapshot, index};
use crate::store::{INDEX, layout};
use crate::text::encoding::readable;
use crate::text::lines;

/// Returns each live file and then each archive file: its path, its content, and its facts as
/// readers get them. A record's number is the position of its fact.
pub(crate) fn bundles(snapshot: &Snapshot<'_>) -> Result<Vec<(String, Bundle, Vec<Fact>)>> {
    let index =
        snapshot.live()?.get(INDEX).and_then(|file| redacted(snapshot, file)).unwrap_or_default();
    let listed: HashMap<&str, &String> = index::links(&index)
        .filter_map(|(_, link)| Some((link.target.as_str(), link.description.as_ref()?)))
        .collect();
    let mut bundles = Vec::new();
    for file in snapshot.live()?.topics() {
        let (mut bundle, facts) = (bundle(snapshot, file), file.facts().collect());
        let typed = listed.get(file.info.path.as_str()).map(|text| (*text).clone());
        bundle.description = bundle.description.or(typed);
        bundles.push((file.info.path.clone(), bundle, facts));
    }
    for (number, file) in snapshot.archive().files.iter().enumerate() {
        let facts = (0..file.info.facts).map(|position| snapshot.archived_fact(number, position));
        bundles.push((
            file.info.path.clone(),
            bundle(snapshot, file),
            facts.collect::<Result<_>>()?,
        ));
    }
    Ok(bundles)
}

fn bundle(snapshot: &Snapshot<'_>, file: &FileFacts) -> Bundle {
    let (head, document) = (&file.info, redacted(snapshot, file).unwrap_or_default());
    // Only the file tells what kind of block a fact is, and what else its comment says.
    let by_line: HashMap<usize, _> =
        document.facts().map(|(at, fact)| (document.blocks()[at].line, fact)).collect();
    let to_incoming = |(record, fact): (usize, Fact)| {
        let Fact { key, section, text, date, until, source, pinned, done, step, line, .. } = fact;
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
        IncomingFact {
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
        archive_info: layout::is_archived(&head.path)
            .then(|| ArchiveInfo { name: name.map(str::to_owned), reason: head.reason.clone() }),
        has_stub: head.has_stub,
        is_copy: true,
        facts: file.facts().enumerate().map(to_incoming).collect(),
    }
}

/// Reads the file that the facts are from, unless it has been edited since or its name is withheld.
fn redacted(snapshot: &Snapshot<'_>, file: &FileFacts) -> Option<Document> {
    let (path, hash) = (&file.info.path, file.info.hash);
    let text = snapshot.view.read_text(path).ok()?.filter(|file| file.hash() == hash)?.text;
    let is_clean = file.info.secrets.is_empty();
    Some(snapshot::parse(
        path,
        if is_clean { text } else { snapshot.scanner.redact_file(path, &text) },
    ))
}
