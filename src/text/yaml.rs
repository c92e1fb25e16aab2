//! YAML as people type it, read within limits.

use serde_yaml::Value;

use super::lines;

const LARGEST: usize = 1 << 20;
/// The parser takes time quadratic in the nesting.
const DEEPEST: usize = 64;
/// Aliases of aliases multiply what they stand for.
const MOST_ALIASES: usize = 16;

/// Why a text cannot be read as YAML.
#[derive(Debug)]
pub struct NotYaml {
    pub line: usize,
    pub cause: String,
    pub is_over_limit: bool,
}

/// Reads YAML that may be indented with tabs, or with the no-break spaces of a web page.
pub fn parse(text: &str) -> Result<Value, NotYaml> {
    refuse_excess(text)?;
    let text: String = lines::split(text).map(with_plain_spaces).collect();
    if text.lines().all(|line| matches!(line.trim_start().chars().next(), None | Some('#'))) {
        return Ok(Value::Null);
    }
    serde_yaml::from_str(&text)
        .or_else(|fault| {
            // Only where tabs and spaces are mixed does a tab's width matter.
            let widths = if text.contains('\t') { &[8, 4, 2][..] } else { &[] };
            let attempts =
                widths.iter().map(|width| serde_yaml::from_str(&untabbed(&text, *width)));
            attempts
                .reduce(|first, next| first.or_else(|fault| next.or(Err(fault))))
                .unwrap_or(Err(fault))
        })
        .map_err(|fault: serde_yaml::Error| NotYaml {
            line: fault.location().map_or(1, |location| location.line()),
            cause: format!("not valid YAML: {fault}"),
            is_over_limit: false,
        })
}

fn refuse_excess(text: &str) -> Result<(), NotYaml> {
    let excess = |line, cause| Err(NotYaml { line, cause, is_over_limit: true });
    if text.len() > LARGEST {
        return excess(1, "the file is over 1 MiB".to_owned());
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
            return excess(number, format!("it is nested more than {DEEPEST} levels deep"));
        } else if aliases > MOST_ALIASES {
            return excess(number, format!("it has more than {MOST_ALIASES} aliases"));
        }
    }
    Ok(())
}

/// Returns a line that ends in LF, with a space for each odd blank that is not inside a value.
fn with_plain_spaces(line: &str) -> String {
    let is_odd = |c: char| c.is_whitespace() && !c.is_ascii();
    let line = lines::content(line).trim_end_matches(is_odd);
    let (mut plain, mut quote, mut is_at_edge) =
        (String::with_capacity(line.len() + 1), None, true);
    for (at, c) in line.char_indices() {
        let closes = || line[at + c.len_utf8()..].starts_with(['#', ']', '}', ':']);
        plain.push(if is_odd(c) && quote.is_none() && (is_at_edge || closes()) { ' ' } else { c });
        quote = match quote {
            None if is_at_edge && matches!(c, '"' | '\'') => Some(c),
            open => open.filter(|open| *open != c),
        };
        is_at_edge = if c.is_whitespace() { is_at_edge } else { ":-,[{".contains(c) };
    }
    plain + "\n"
}

fn untabbed(text: &str, width: usize) -> String {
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
    fn odd_blanks_are_layout_only_outside_values() {
        let typed = "a:\r\t\u{A0}b:\u{A0}x\u{A0}y\u{A0}# why\r\t\u{A0}c:\t'z:\u{A0}'\u{A0}\r";
        let clean = "a:\n  b: x\u{A0}y\n  c: 'z:\u{A0}'\n";
        assert_eq!(parse(typed).unwrap(), serde_yaml::from_str::<Value>(clean).unwrap());
    }

    #[test]
    fn a_tab_in_a_block_of_text_stays() {
        assert_eq!(parse("a: |\n  x\n  \ty\n").unwrap()["a"], "x\n\ty\n");
    }
}
