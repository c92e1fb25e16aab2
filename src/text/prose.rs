//! Telling what a person wrote in a message from the code and data that they pasted into it.

/// Returns a message without fenced blocks, data in brackets, and lines of code or of a log.
pub fn without_pasted(message: &str) -> String {
    let outside_fences = message.split("```").step_by(2).collect::<Vec<_>>().join("\n");
    let text = without_data(&outside_fences);
    text.lines().filter_map(prose_of).collect::<Vec<_>>().join("\n")
}

/// Leaves out what stands in braces, and in square brackets that hold a list.
fn without_data(text: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0_usize);
    for (at, c) in text.char_indices() {
        let opens_list = || text[at + 1..].trim_start().starts_with(['"', '\'', '{', '[']);
        match c {
            '{' => depth += 1,
            '[' if depth > 0 || opens_list() => depth += 1,
            '}' | ']' if depth > 0 => {
                depth -= 1;
                kept.push(' ');
            }
            c if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    kept
}

/// Returns a line, or its part before a colon that code follows, unless all of it is code.
fn prose_of(line: &str) -> Option<&str> {
    // Of a stack trace, only the name of the error says what is wrong.
    let is_frame = line.starts_with("Traceback (")
        || line.starts_with(char::is_whitespace)
            && ["File \"", "at "].iter().any(|opening| line.trim_start().starts_with(opening));
    let error = line.split_once(": ").map(|(name, _)| name).filter(|name| {
        !name.contains(' ')
            && ["Error", "Exception"].iter().any(|it| name.len() > it.len() && name.ends_with(it))
    });
    if is_frame || error.is_some() {
        return error;
    }
    let ends = line.match_indices([':', '?']).map(|(at, _)| at).take(4);
    let mut splits =
        ends.map(|at| line.split_at(at)).filter(|(_, rest)| rest[1..].starts_with(' '));
    let line = splits.find(|(_, rest)| is_code(&rest[1..])).map_or(line, |(before, _)| before);
    (!is_code(line)).then_some(line)
}

/// A sentence may name a path or a function, so it takes several signs, or one that is sure.
fn is_code(line: &str) -> bool {
    let words = line.split_whitespace().count();
    let is_sign = |word: &&str| {
        let inside = word.trim_start_matches('(').trim_end_matches(['.', ',', '?', '!', ')', ':']);
        !word.contains('`') && inside.contains(['=', '(', '[', '<', '>', '|', '*', '\t'])
    };
    let signs = line.split_whitespace().filter(is_sign).count();
    let is_indented = line.starts_with("    ") || line.starts_with('\t');
    let is_row = line.matches(',').count() >= 2 && words <= 2;
    is_row
        || line.trim_end().ends_with(';')
        || signs >= 2 && 5 * signs >= words
        || is_indented && signs > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_code_and_data_are_left_out() {
        for (message, prose) in [
            ("convert this to YAML: {\"port\": 80, \"tags\": [\"db\"]}", "convert this to YAML:"),
            ("Why?\n```js\nconst cart = 1\n```\nIt fails.", "Why? It fails."),
            (
                "Traceback (most recent call last):\n  File \"api.py\", line 3\nKeyError: 'port'",
                "KeyError",
            ),
            ("explain: total = sum(prices) * tax", "explain"),
            ("sort these\nname,port,owner\napi,80,ann", "sort these"),
            ("Where is `loadCart()` called (roughly)?", "Where is `loadCart()` called (roughly)?"),
        ] {
            assert_eq!(Vec::from_iter(without_pasted(message).split_whitespace()).join(" "), prose);
        }
    }
}
