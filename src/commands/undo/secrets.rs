//! Putting suspect values back into the lines that an undo moves.
//!
//! The history has only the redacted form of such a line. When an undo takes the line from one
//! file and puts it in another, as it does out of the archive, the value goes along. Two lines may
//! be redacted alike, so each is also known by where it stands.

use crate::snapshot;
use crate::store::layout;
use crate::store::patch::merge::{self, MergedLine};
use crate::text::lines;

/// The suspect lines that an undo takes away.
#[derive(Default)]
pub(crate) struct RemovedSecrets(Vec<SuspectLine>);

struct SuspectLine {
    redacted: String,
    raw: String,
    setting: LineContext,
}

/// Where a line stands: in which fact, section and topic, all as the history would spell them.
type LineContext = [String; 3];

impl RemovedSecrets {
    /// Notes the suspect lines of a file that are not among the `merged` ones.
    pub fn add(&mut self, path: &str, raw: &[&str], redacted: &[&str], merged: &[MergedLine<'_>]) {
        let suspect = (0..raw.len().min(redacted.len())).filter(|at| raw[*at] != redacted[*at]);
        let gone: Vec<usize> =
            suspect.filter(|at| !merged.contains(&MergedLine::Kept(*at))).collect();
        if !gone.is_empty() {
            let setting = settings(path, redacted.concat());
            self.0.extend(gone.into_iter().map(|at| SuspectLine {
                redacted: redacted[at].to_owned(),
                raw: raw[at].to_owned(),
                setting: setting(at),
            }));
        }
    }

    /// Renders the merged lines of a file: those that it has as they are, and those from the history
    /// with their values put back.
    pub fn render(
        &mut self,
        path: &str,
        raw: &[&str],
        redacted: &[&str],
        merged: &[MergedLine<'_>],
    ) -> Vec<String> {
        let mut spelled: Vec<String> = merged.iter().map(|line| line.render(raw)).collect();
        if self.0.is_empty() {
            return spelled;
        }
        let setting = settings(path, merge::join(merged.iter().map(|line| line.render(redacted))));
        for (at, line) in spelled
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| matches!(merged[*at], MergedLine::New(_)))
        {
            self.put_back(line, || setting(at));
        }
        spelled
    }

    fn put_back(&mut self, line: &mut String, setting: impl Fn() -> LineContext) {
        // The comment may differ, as when a pin is undone.
        for part in [str::trim_end, lines::unstamped] {
            let is_alike = |SuspectLine { redacted, raw, .. }: &SuspectLine| {
                part(redacted) == part(line) && part(redacted) != part(raw)
            };
            let alike = self.0.iter().enumerate().filter(|(_, suspect)| is_alike(suspect));
            let differences = |suspect: &SuspectLine| {
                let setting = setting();
                std::array::from_fn::<_, 3, _>(|at| suspect.setting[at] != setting[at])
            };
            if let Some((at, _)) = alike.min_by_key(|(_, suspect)| differences(suspect)) {
                *line = format!("{}{}", part(&self.0.remove(at).raw), &line[part(line).len()..]);
                return;
            }
        }
    }
}

/// Returns what gives the setting of a line of a file, by its index.
fn settings(path: &str, text: String) -> impl Fn(usize) -> LineContext {
    let (topic, document) =
        (layout::topic_of(path).unwrap_or_default().to_owned(), snapshot::parse(path, text));
    move |index| {
        let block =
            document.blocks().partition_point(|block| block.line <= index + 1).checked_sub(1);
        let fact = block
            .and_then(|at| document.blocks()[at].statement())
            .map(|fact| fact.wording.text.clone());
        let section = block.and_then(|at| document.section_of(at)).unwrap_or_default();
        [fact.unwrap_or_default(), section.to_owned(), topic.clone()]
    }
}
