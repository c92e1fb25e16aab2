//! Formatting text for display, with no control character that a terminal would act on.

use std::borrow::Cow;

use serde::Serialize;

/// Renders out control characters and direction overrides. Line breaks and tabs pass.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_unsafe(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Formats JSON as one line. It also escapes the control characters that JSON allows, since a
/// terminal would act on them.
pub fn json_line(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).unwrap_or_default() + "\n";
    if !text.chars().any(is_unsafe) {
        return text;
    }
    let mut line = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_unsafe(c) {
            line.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            line.push(c);
        }
    }
    line
}

fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Joins the lines of a text and cuts it, with an ellipsis, to at most `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= most {
        return line;
    }
    line.chars().take(most.saturating_sub(1)).chain(['…']).collect()
}

/// Returns at most `most` characters of a text, around the rarest word of `query` that it holds
/// or else from both ends, and says how many are left out.
pub fn passage<'t>(text: &'t str, query: &str, most: usize) -> Cow<'t, str> {
    let length = text.chars().count();
    if length <= most {
        return Cow::Borrowed(text);
    }
    let (lowered, query) = (text.to_ascii_lowercase(), query.to_ascii_lowercase());
    let mut words: Vec<&str> = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .take(64)
        .collect();
    // The rarest word identifies the passage best.
    words.retain(|word| lowered.contains(word));
    let rarest = words
        .iter()
        .min_by_key(|word| (lowered.matches(**word).count(), std::cmp::Reverse(word.len())));
    let Some(found) =
        rarest.and_then(|word| lowered.find(word)).map(|at| text[..at].chars().count())
    else {
        // A message often has its point at the end.
        let (head, tail) = (most - most / 3, most / 3);
        let [head, tail]: [String; 2] = [(0, head), (length - tail, tail)]
            .map(|(from, count)| text.chars().skip(from).take(count).collect());
        return Cow::Owned(format!("{head}… ({} more characters) …{tail}", length - most));
    };
    let start = found.saturating_sub(most / 3).min(length - most);
    let shown: String = text.chars().skip(start).take(most).collect();
    let [opening, closing] =
        [start > 0, start + most < length].map(|is_cut| if is_cut { "…" } else { "" });
    Cow::Owned(format!("{opening}{shown}{closing} ({} more characters)", length - most))
}

/// Renders a number of bytes, such as `8.2 KiB`.
pub fn size(bytes: u64) -> String {
    let (unit, name) = match bytes {
        0..1024 => return format!("{bytes} B"),
        1024..1_048_576 => (1024.0, "KiB"),
        _ => (1_048_576.0, "MiB"),
    };
    let number = format!("{:.1}", bytes as f64 / unit);
    format!("{} {name}", number.trim_end_matches(".0"))
}

/// Renders a count with its noun, such as `1 fact` or `2 facts`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lists the first `most` names and says how many more there are.
pub fn some_of<T: AsRef<str>>(names: &[T], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Says where a hard cap put facts, if it did.
pub fn archived_line(paths: &[String]) -> String {
    match paths {
        [] => String::new(),
        [path] => format!("A hard cap moved some facts to {path}\n"),
        _ => format!("A hard cap moved some facts to {} files in archive/\n", paths.len()),
    }
}

/// Joins the hits of a search, and says if there are none, or more.
pub fn hit_list(hits: impl Iterator<Item = String>, more: bool) -> String {
    match hits.collect::<String>() {
        text if more => text + "(more match: raise -n)\n",
        text if text.is_empty() => "No match.\n".to_owned(),
        text => text,
    }
}
