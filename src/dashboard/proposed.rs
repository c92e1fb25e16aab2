//! A proposal in words.

use super::render;
use crate::consolidate::Proposal;
use crate::snapshot::Fact;
use crate::text::visible::excerpt;

/// A proposal, as what would go beside what would stand.
pub(super) struct Proposed {
    pub proposal: Proposal,
    pub title: String,
    pub going: Vec<Fact>,
    pub staying: Option<Fact>,
    /// The text that it would write.
    pub text: Option<String>,
}

impl Proposed {
    pub fn of(proposal: Proposal) -> Self {
        let field = |name: &str| proposal.operation[name].as_str();
        let section = field("section").map(|it| format!(" › {it}")).unwrap_or_default();
        let topic = format!("{}{section}", field("topic").unwrap_or("general"));
        let title = match field("op").unwrap_or_default() {
            "merge" => "Merge these facts into one".to_owned(),
            "rewrite" => "Reword this fact".to_owned(),
            "update" => "Change one value in this fact".to_owned(),
            "supersede" => "Let one fact replace another".to_owned(),
            "move" => format!("Move this fact to {topic}"),
            "write" if !proposal.facts.is_empty() => "Change this fact".to_owned(),
            "write" if proposal.operation["pin"] == true => format!("Add a pinned fact to {topic}"),
            "forget" => "Forget this fact".to_owned(),
            "pin" => "Pin this fact".to_owned(),
            "unpin" => "Unpin this fact".to_owned(),
            "add" | "write" => format!("Add a fact to {topic}"),
            _ => "Archive this fact".to_owned(),
        };
        let (mut staying, going): (Vec<Fact>, Vec<Fact>) =
            proposal.facts.iter().cloned().partition(|fact| field("by") == Some(&fact.id));
        let key = field("key").map(|key| format!("{key}: ")).unwrap_or_default();
        let until = field("until").map(|day| format!(" (until {day})")).unwrap_or_default();
        // A rewrite that only sets a key or a last day has no text of its own.
        let kept = going.first().filter(|_| field("op") == Some("rewrite"));
        let text = field("text").or(kept.map(|fact| fact.text.as_str()));
        let text = text.map(|text| format!("{key}{text}{until}"));
        Self { title, going, staying: staying.pop(), text, proposal }
    }

    /// Says who made it, if it is a change that was held.
    pub fn author(&self) -> Option<String> {
        let author = self.proposal.author.as_deref()?;
        Some(author.split_once(':').map_or_else(
            || render::author(author, None),
            |(actor, caller)| render::author(actor, Some(caller)),
        ))
    }

    pub fn source(&self) -> Option<&str> {
        self.proposal.operation["source"].as_str()
    }

    /// Returns its lines for a notice.
    pub fn quotes(&self) -> Vec<String> {
        let new = self.text.as_ref().map(|text| format!("“{}”", excerpt(text, 120)));
        let old = (!self.going.is_empty()).then(|| render::some_quoted(&self.going));
        match (old, new) {
            (Some(old), Some(new)) => {
                vec![format!("{}: {old}", self.title), format!("Proposed: {new}")]
            }
            (old, new) => {
                Vec::from_iter(old.or(new).map(|quote| format!("{}: {quote}", self.title)))
            }
        }
    }
}
