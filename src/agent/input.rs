//! Checking what callers give: names, keys, sections and text.

use chrono::NaiveDate;

use super::Agent;
use crate::document::SECTION_SEPARATOR;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::guard::{Finding, Guard, Kind};
use crate::text::encoding::is_stand_in;
use crate::text::visible::{excerpt, size};

const LONGEST_LABEL: usize = 200;
/// Markdown has six levels of heading, and the title takes one.
pub(crate) const DEEPEST_SECTION: usize = 5;

/// Refuses `text`, which is the caller's `what`, if there are findings in it.
pub(crate) fn refuse_secrets(what: &str, text: &str, findings: &[Finding]) -> Result<()> {
    let Some(Finding { kind, span }) = findings.first() else {
        return Ok(());
    };
    let (start, end) = (text[..span.start].chars().count() + 1, text[..span.end].chars().count());
    Err(refusal(what, *kind, &format!("at characters {start} to {end}")))
}

pub(crate) fn refusal(what: &str, kind: Kind, place: &str) -> Error {
    Error::new(
        ErrorKind::Secret,
        format!("refused: the {what} holds what looks like a secret ({kind}) {place}"),
        format!("{}; retrying or rewording will not help", kind.advice()),
    )
}

/// Refuses a text that is larger than `cap`.
pub(crate) fn refuse_excess(what: &str, length: usize, cap: u64, hint: &str) -> Result<()> {
    if length as u64 <= cap {
        return Ok(());
    }
    let message = format!("the {what} has {length} bytes, over its cap of {}", size(cap));
    Err(Error::new(ErrorKind::Limit, message, hint))
}

/// Warns of a day that is more than `days` ahead, since that is most likely a slip in its year.
pub(crate) fn far_off(agent: &Agent, what: &str, day: NaiveDate, days: i64) -> Option<Warning> {
    let message = format!("{what}, {day}, lies in the future; check its year");
    let is_far = (day - agent.clock().today()).num_days() > days;
    is_far.then(|| Warning::new(WarningKind::FutureDate, message))
}

pub(crate) fn key(guard: &Guard, key: &str) -> Result<String> {
    refuse_secrets("key", key, &guard.scan(key))?;
    let key = key.trim();
    let is_markup =
        key.contains("**") || key.starts_with('*') || key.ends_with(['*', ':', '：', '\\']);
    match unfit_label(key).or(is_markup.then_some("its asterisks or last character read as markup"))
    {
        Some(fault) => Err(unfit(key, "key", fault, "use a short label such as contact-time")),
        None => Ok(key.to_owned()),
    }
}

pub(crate) fn section(guard: &Guard, section: &str) -> Result<String> {
    refuse_secrets("section", section, &guard.scan(section))?;
    let name = section.trim();
    let name = name.trim_start_matches('#').strip_prefix(' ').unwrap_or(name);
    let parts: Vec<&str> = name.split(SECTION_SEPARATOR).map(str::trim).collect();
    let closes = |part: &&str| {
        part.ends_with('#') && part.trim_end_matches('#').chars().last().is_none_or(|c| c == ' ')
    };
    let fault = (parts.iter().copied().find_map(unfit_label))
        .or(parts.iter().any(closes).then_some("a final # reads as markup"))
        .or((parts.len() > DEEPEST_SECTION).then_some("it is nested too deeply"));
    match fault {
        Some(fault) => Err(unfit(
            section,
            "section",
            fault,
            "use a heading such as Billing or `Billing > Refunds`",
        )),
        None => Ok(parts.join(SECTION_SEPARATOR)),
    }
}

fn unfit_label(label: &str) -> Option<&'static str> {
    if label.is_empty() {
        Some("it is empty")
    } else if label.len() > LONGEST_LABEL {
        Some("it is longer than 200 bytes")
    } else if label.contains(|c: char| c.is_control() || is_stand_in(c)) {
        Some("it holds a line break or control character")
    } else {
        label.contains("<!--").then_some("it opens a comment")
    }
}

pub(super) fn unfit(name: &str, what: &str, fault: &str, hint: &str) -> Error {
    Error::new(
        ErrorKind::Name,
        format!("`{}` cannot name a {what}: {fault}", excerpt(name, 60)),
        hint,
    )
}
