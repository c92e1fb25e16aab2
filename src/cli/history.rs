//! `mem history`.

use mem::plain::excerpt;
pub use mem::requests::History as Args;
use mem::{Fact, Operation, Result};

use super::reply::{Reply, more_in_json};
use super::session::Session;

/// How many changed lines of an operation the text shows. JSON has them all.
const LINES_SHOWN: usize = 6;

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let limit = if session.is_json() { usize::MAX } else { 20 };
    Ok(session.reply(args.run(&session.memory()?, limit)?, |outcome| {
        let entry = |operation: &Operation| {
            let Operation { id, at, kind, actor, caller, reason, before, after, .. } = operation;
            let at = at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M");
            let caller = caller.as_ref().map(|name| format!(":{name}")).unwrap_or_default();
            let lines = match (before, after) {
                (_, Some(fact)) => format!("  + {}", wording(fact)),
                (Some(fact), None) => format!("  - {}", wording(fact)),
                (None, None) => changed_lines(operation, ['-', '+']),
            };
            format!("{id} {at} {kind} by {actor}{caller}: {reason}\n{lines}")
        };
        // The first wording that is known, where the history does not have its writing.
        let first = outcome.value.operations.last().filter(|it| it.after.is_some());
        let first = first
            .and_then(|it| it.before.as_ref())
            .map(|it| format!("before that\n    {}", wording(it)));
        let more = if outcome.value.more { "(there are older ones: raise -n)\n" } else { "" };
        outcome.value.operations.iter().map(entry).chain(first).collect::<String>() + more
    }))
}

fn wording(fact: &Fact) -> String {
    fact.item().trim_start_matches("- ").trim_end().replace('\n', "\n    ") + "\n"
}

/// Renders the first lines that an operation removed and added, with these `signs` for the two.
pub fn changed_lines(operation: &Operation, signs: [char; 2]) -> String {
    // The index's link lines follow from the rest.
    let changes = operation
        .changes
        .iter()
        .filter(|change| change.path != "MEMORY.md" || operation.changes.len() == 1);
    let mut lines = changes.flat_map(|change| {
        let sides = signs.into_iter().zip([&change.removed, &change.added]);
        sides
            .flat_map(move |(sign, lines)| lines.iter().map(move |line| (sign, &change.path, line)))
    });
    let render = |(sign, path, line): (char, &String, &String)| {
        format!("  {sign} {path}: {}\n", excerpt(line.trim_start_matches("- "), 120))
    };
    let shown: String = lines.by_ref().take(LINES_SHOWN).map(render).collect();
    match lines.count() {
        0 => shown,
        more => format!("{shown}  {}", more_in_json(more, "line")),
    }
}
