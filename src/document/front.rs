//! Front matter: read one field at a time, so that invalid YAML hides no other field, and
//! changed one line at a time.

use std::ops::Range;

use serde_yaml::Value;

use crate::text::encoding::readable;
use crate::text::lines;

/// The YAML parser is quadratic in nesting, so more than this is read by line only.
const LONGEST_PARSED: usize = 16 * 1024;

/// Past this many fields, front matter is data and not a note's properties.
const MOST_PROPERTIES: usize = 200;
/// The fields that are settings of a program.
const SETTINGS: [&str; 6] =
    ["requires", "paths", "metadata", "originSessionId", "cssclasses", "permalink"];
/// The fields that any file may have, and that make no properties without another.
const USUAL: [&str; 7] = ["name", "title", "description", "date", "created", "modified", "updated"];

/// The lines of a front matter block, its two fences included.
#[derive(Debug, Clone, Copy)]
pub struct FrontMatter<'a> {
    lines: &'a str,
}

/// Returns where the front matter of `source` ends, if it has any.
pub(super) fn end(source: &str) -> Option<usize> {
    let mut split = lines::split(source);
    let mut end = split.next().filter(|line| line.trim_end() == "---")?.len();
    let mut has_field = false;
    for line in split {
        end += line.len();
        let line = line.trim_end();
        if line == "---" || line == "..." {
            return Some(end);
        }
        // Prose between two rules is not front matter, and must not be hidden as such.
        if !has_field && !line.is_empty() && !line.starts_with('#') {
            has_field = field_name(line).is_some();
            if !has_field {
                return None;
            }
        }
    }
    None
}

fn field_name(line: &str) -> Option<&str> {
    let (name, value) = line.split_once(':')?;
    let name = name.trim_matches(['"', '\'']);
    let is_name = name.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (is_name && !value.starts_with(|c: char| !c.is_whitespace())).then_some(name.trim_end())
}

impl<'a> FrontMatter<'a> {
    pub(super) fn new(lines: &'a str) -> Self {
        Self { lines }
    }

    /// Returns what stands between the fences.
    pub fn fields(&self) -> &'a str {
        &self.lines[self.inside()]
    }

    /// Returns the line of the file at which the YAML is invalid, if it is.
    pub fn broken_at(&self) -> Option<usize> {
        let error = parse(self.fields())?.err()?;
        let last = lines::split(self.fields()).count();
        Some(error.location().map_or(1, |location| location.line()).min(last) + 1)
    }

    /// Returns a top-level field as text, whether or not the whole parses.
    pub fn text(&self, name: &str) -> Option<String> {
        let field = &self.lines[self.span_of(name)?];
        let value = readable(field.split_once(':')?.1.trim());
        // A plain value is taken to the end of its line: in `see PR #762`, `#762` is no comment.
        let parsed = value.starts_with(['"', '\'', '|', '>']).then(|| parse(field)?.ok()).flatten();
        let text = parsed.as_ref().and_then(|map| map.get(name)?.as_str()).unwrap_or(&value);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        (!matches!(text.as_str(), "" | "null" | "~")).then_some(text)
    }

    /// Returns a top-level field as a list of names, in YAML's form or separated by commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        let parsed = self.span_of(name).and_then(|span| parse(&self.lines[span])?.ok());
        if let Some(items) = parsed.as_ref().and_then(|map| map.get(name)?.as_sequence()) {
            let text =
                |item: &Value| serde_yaml::from_value::<serde_json::Value>(item.clone()).ok();
            let name = |item: serde_json::Value| {
                item.as_str().map_or_else(|| item.to_string(), str::to_owned)
            };
            return items.iter().filter_map(text).map(name).collect();
        }
        let text = self.text(name).unwrap_or_default();
        // A list of patterns is often no YAML, which takes `*.ts` for a reference.
        let items = text.strip_prefix("- ").map(|items| items.split(" - ").collect());
        let mut depth = 0_usize;
        let is_separator = |c: char| {
            depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
            c == ',' && depth == 0
        };
        let items: Vec<&str> = items.unwrap_or_else(|| text.split(is_separator).collect());
        let names = items.into_iter().map(|name| name.trim_matches([' ', '[', ']', '"', '\'']));
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    /// Renders what a note's properties say, on one line, if they say anything. Those of an archive
    /// file follow two fields of mem's own.
    pub fn properties(&self, is_archived: bool) -> Option<String> {
        let names = lines::split(self.fields()).filter_map(|line| field_name(line.trim_end()));
        let is_own = |name: &str| {
            SETTINGS.contains(&name) || (is_archived && ["reason", "archived"].contains(&name))
        };
        let names: Vec<&str> = names.filter(|name| !is_own(name)).take(MOST_PROPERTIES).collect();
        // Claude Code gives each of its files a description and a type.
        let is_usual = |name: &str| {
            USUAL.contains(&name) || (name == "type" && names.contains(&"description"))
        };
        let value = |name: &str| {
            let text = self.text(name)?;
            let is_list =
                text.starts_with("- ") || (text.starts_with('[') && !text.starts_with("[redacted"));
            let text = if is_list { self.list(name).join(", ") } else { text };
            Some(text.replace("[[", "").replace("]]", "")).filter(|text| !text.is_empty())
        };
        names.iter().find(|name| !is_usual(name) && value(name).is_some())?;
        let fields =
            names.iter().filter_map(|name| Some(format!("{}: {}", readable(name), value(name)?)));
        Some(fields.collect::<Vec<_>>().join("; "))
    }

    /// Returns the lines of a top-level field, or the empty span where it would be added.
    pub(super) fn place_for(&self, name: &str) -> Range<usize> {
        self.span_of(name).unwrap_or_else(|| self.inside().end..self.inside().end)
    }

    fn inside(&self) -> Range<usize> {
        lines::end_of(self.lines, 0)..lines::start_of(self.lines, self.lines.trim_end().len())
    }

    fn span_of(&self, name: &str) -> Option<Range<usize>> {
        let mut span: Option<Range<usize>> = None;
        let mut at = self.inside().start;
        for line in lines::split(self.fields()) {
            match &mut span {
                None if field_name(line) == Some(name) => span = Some(at..at + line.len()),
                Some(_) if lines::is_blank(line) => {}
                Some(span) if line.starts_with([' ', '\t', '-']) => span.end = at + line.len(),
                Some(_) => break,
                None => {}
            }
            at += line.len();
        }
        span
    }
}

fn parse(yaml: &str) -> Option<Result<Value, serde_yaml::Error>> {
    (yaml.len() <= LONGEST_PARSED).then(|| serde_yaml::from_str(&readable(yaml)))
}

/// Renders `name: value` on one line, quoting the value where YAML would misread it.
pub(super) fn field_line(name: &str, value: &str) -> String {
    let plain = format!("{name}: {value}");
    let reads_back = parse(&plain).and_then(Result::ok).is_some_and(|map| {
        map.get(name).and_then(Value::as_str) == Some(value) && !value.contains(char::is_control)
    });
    if reads_back { plain } else { format!("{name}: {}", serde_json::Value::from(value)) }
}
