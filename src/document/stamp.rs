//! The comment after a fact: the date it was last stated, and its flags.

use std::fmt::{self, Display};

use chrono::NaiveDate;

use crate::text::dates::iso_day;

const CONFIRMED: &str = "confirmed";
/// Marks a pin that a model set, and so may take back.
const BY_MODEL: &str = "by=model";

/// What a fact's trailing comment says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stamp {
    pub date: Option<NaiveDate>,
    pub pinned: bool,
    pub until: Option<NaiveDate>,
    pub source: Option<String>,
    /// Its other words, kept as they were spelled.
    pub unknown: Vec<String>,
}

impl Stamp {
    /// Reads what stands between `<!--` and `-->`.
    pub fn parse(inside: &str) -> Self {
        let mut stamp = Self::default();
        let mut rest = inside.trim();
        while !rest.is_empty() {
            let (word, value) = next_word(rest);
            rest = rest[word.len()..].trim_start();
            let until = word.strip_prefix("until=").and_then(iso_day);
            if word == "pinned" {
                stamp.pinned = true;
            } else if stamp.date.is_none() && iso_day(word).is_some() {
                stamp.date = iso_day(word);
            } else if stamp.until.is_none() && until.is_some() {
                stamp.until = until;
            } else if stamp.source.is_none() && word.starts_with("source=") {
                stamp.source = value;
            } else {
                stamp.unknown.push(word.to_owned());
            }
        }
        stamp
    }

    /// Tells whether the comment would say nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Tells whether the comment holds anything that mem understands.
    pub fn is_meaningful(&self) -> bool {
        self.date.is_some() || self.pinned || self.until.is_some() || self.source.is_some()
    }

    /// Tells whether the fact was stated on three days or more.
    pub fn is_confirmed(&self) -> bool {
        self.unknown.iter().any(|word| word == CONFIRMED)
    }

    pub fn mark_confirmed(&mut self) {
        self.unknown.extend((!self.is_confirmed()).then(|| CONFIRMED.to_owned()));
    }

    pub fn is_pinned_by_model(&self) -> bool {
        self.pinned && self.unknown.iter().any(|word| word == BY_MODEL)
    }

    /// Sets or clears the pin. A model's pin adds nothing to one that a person set.
    pub fn set_pin(&mut self, pinned: bool, is_by_model: bool) {
        let is_models = pinned && is_by_model && (!self.pinned || self.is_pinned_by_model());
        self.unknown.retain(|word| word != BY_MODEL);
        self.unknown.extend(is_models.then(|| BY_MODEL.to_owned()));
        self.pinned = pinned;
    }

    pub fn take_pin_of(&mut self, other: &Self) {
        self.pinned = false;
        self.set_pin(other.pinned, other.is_pinned_by_model());
    }

    /// Tells whether the last day on which the fact held is over.
    pub fn is_expired(&self, today: NaiveDate) -> bool {
        self.until.is_some_and(|until| until < today)
    }
}

/// Returns the word at the start of `text`, and its value if it is `name=value`. A value in
/// double quotes is a JSON string and may hold spaces.
fn next_word(text: &str) -> (&str, Option<String>) {
    let bare = text.split(char::is_whitespace).next().unwrap_or(text);
    let Some((name, value)) = bare.split_once('=') else {
        return (bare, None);
    };
    let start = name.len() + 1;
    if value.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(&text[start..]).into_iter::<String>();
        if let Some(Ok(value)) = strings.next() {
            return (&text[..start + strings.byte_offset()], Some(value));
        }
    }
    (bare, Some(value.to_owned()))
}

fn quoted(value: &str) -> String {
    let is_bare = |c: char| c.is_alphanumeric() || "-_.,:;/@#+?&%=~".contains(c);
    if !value.is_empty() && value.chars().all(is_bare) {
        return value.to_owned();
    }
    // No angle bracket may stay, or the value could close the comment.
    let json = serde_json::Value::from(value).to_string();
    let render = |c: char| match c {
        '<' | '>' | '\u{10FF00}'.. => {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        }
        c => c.to_string(),
    };
    json.chars().map(render).collect()
}

impl Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<!--")?;
        if let Some(date) = self.date {
            write!(f, " {date}")?;
        }
        if self.pinned {
            f.write_str(" pinned")?;
        }
        if let Some(until) = self.until {
            write!(f, " until={until}")?;
        }
        if let Some(source) = &self.source {
            write!(f, " source={}", quoted(source))?;
        }
        for word in &self.unknown {
            write!(f, " {word}")?;
        }
        f.write_str(" -->")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn unknown_flags_are_kept() {
        let stamp = Stamp::parse(r#" by="Ana B" pinned 2026-12-25 until=soon "#);
        assert_eq!(stamp.to_string(), r#"<!-- 2026-12-25 pinned by="Ana B" until=soon -->"#);
    }

    proptest! {
        #[test]
        fn a_source_gains_no_flags(source in r#"( pinned|-->|<!--|"|\\|=|\n|\PC){0,8}"#) {
            let stamp = Stamp { source: Some(source), ..Stamp::default() };
            let comment = stamp.to_string();
            let inside = &comment[4..comment.len() - 3];
            prop_assert!(!inside.contains(['<', '>', '\n']));
            prop_assert_eq!(Stamp::parse(inside), stamp);
        }
    }
}
