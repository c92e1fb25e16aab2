//! What the YAML parser does not do: enforce limits, and accept tabs and no-break spaces as layout.

use serde_yaml::Value;

use crate::text::lines;

const LARGEST: usize = 1 << 20;
/// The parser takes time quadratic in the nesting.
const DEEPEST: usize = 64;
/// Aliases of aliases multiply what they stand for.
const MOST_ALIASES: usize = 16;

/// Parses YAML that may be indented with tabs, or with the no-break spaces of a web page. Returns
/// the text that the parser accepted, which has the same line numbers, and its value.
pub fn parse(text: &str) -> serde_yaml::Result<(String, Value)> {
    if lines::split(text).all(|line| matches!(line.trim_start().chars().next(), None | Some('#'))) {
        return Ok((String::new(), Value::Null));
    }
    let text: String = lines::split(text).map(with_plain_spaces).collect();
    let attempt = |text: String| serde_yaml::from_str(&text).map(|value| (text, value));
    // The width of a tab matters only where tabs and spaces are mixed.
    let with_tabs = |width| attempt(without_tabs(&text, width));
    attempt(text.clone()).or_else(|error| {
        if !text.contains('\t') {
            return Err(error);
        }
        with_tabs(8).or_else(|error| with_tabs(4).or_else(|_| with_tabs(2)).or(Err(error)))
    })
}

/// Returns the line at which a text exceeds a limit, and which limit that is.
pub fn exceeded_limit(text: &str) -> Option<(usize, String)> {
    if text.len() > LARGEST {
        return Some((1, "the file is over 1 MiB".to_owned()));
    }
    let (mut open, mut aliases, has_anchors) = (0usize, 0, text.contains('&'));
    let content =
        lines::split(text).zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#'));
    for (line, number) in content {
        let markers = line.split_whitespace().take_while(|word| ["-", "?"].contains(word)).count();
        let mut deepest = markers;
        for byte in line.bytes() {
            open = (open + usize::from(b"[{".contains(&byte)))
                .saturating_sub(b"]}".contains(&byte).into());
            deepest = deepest.max(open);
        }
        let words = line.split(|c: char| c.is_whitespace() || "[{,:".contains(c));
        aliases +=
            words.filter(|word| has_anchors && word.len() > 1 && word.starts_with('*')).count();
        if deepest > DEEPEST {
            return Some((number, format!("it is nested more than {DEEPEST} levels deep")));
        } else if aliases > MOST_ALIASES {
            return Some((number, format!("it has more than {MOST_ALIASES} aliases")));
        }
    }
    None
}

/// Returns a line that ends in LF, with a plain space for each non-ASCII one outside a value.
fn with_plain_spaces(line: &str) -> String {
    let is_unusual = |c: char| c.is_whitespace() && !c.is_ascii();
    let line = lines::content(line).trim_end_matches(is_unusual);
    let (mut plain, mut quote, mut is_at_edge) =
        (String::with_capacity(line.len() + 1), None, true);
    for (at, c) in line.char_indices() {
        let closes = || line[at + c.len_utf8()..].starts_with(['#', ']', '}', ':']);
        plain.push(if is_unusual(c) && quote.is_none() && (is_at_edge || closes()) {
            ' '
        } else {
            c
        });
        quote = match quote {
            None if is_at_edge && matches!(c, '"' | '\'') => Some(c),
            open => open.filter(|open| *open != c),
        };
        is_at_edge = if c.is_whitespace() { is_at_edge } else { ":-,[{".contains(c) };
    }
    plain + "\n"
}

fn without_tabs(text: &str, width: usize) -> String {
    let untab = |line: &str| {
        let content = line.trim_start_matches([' ', '\t']);
        let advance =
            |column: usize, c| if c == '\t' { column + width - column % width } else { column + 1 };
        let margin = " ".repeat(line[..line.len() - content.len()].chars().fold(0, advance));
        match content.strip_prefix("-\t") {
            Some(item) => format!("{margin}- {item}"),
            None => margin + content,
        }
    };
    lines::split(text).map(untab).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_break_spaces_are_layout_only_outside_values() {
        let typed = "a:\r\t\u{A0}b:\u{A0}x\u{A0}y\u{A0}# why\r\t\u{A0}c:\t'z:\u{A0}'\u{A0}\r";
        let clean = "a:\n  b: x\u{A0}y\n  c: 'z:\u{A0}'\n";
        assert_eq!(parse(typed).unwrap().1, serde_yaml::from_str::<Value>(clean).unwrap());
    }

    #[test]
    fn a_tab_in_a_block_of_text_stays() {
        assert_eq!(parse("a: |\n  x\n  \ty\n").unwrap().1["a"], "x\n\ty\n");
    }
}
