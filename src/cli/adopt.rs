//! `mem adopt`.

use std::path::PathBuf;

use mem::plain::{counted, size};
use mem::{Adopted, Adoption, Caps, Result};

use super::reply::{Reply, more_in_json};
use super::session::{Session, usage};

/// How many steps the text lists. JSON has them all.
const STEPS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The directory
    #[arg(value_name = "DIR")]
    path: PathBuf,
    /// Raise this agent's caps until all that is there fits
    #[arg(long)]
    fit_caps: bool,
    /// Say what would follow, and adopt nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    if session.globals.dir.is_some() {
        return Err(usage("adopt cannot be used with --dir", "write `mem adopt DIR -a NAME`"));
    }
    let mut adoption = Adoption::new(args.path);
    (adoption.fit_caps, adoption.dry_run) = (args.fit_caps, args.dry_run);
    let outcome = session.root.adopt(&session.agent()?, &adoption)?;
    Ok(session.reply(outcome, |outcome| render(&outcome.value, args.dry_run)))
}

fn render(adopted: &Adopted, dry_run: bool) -> String {
    let Adopted {
        agent,
        path,
        topics,
        facts,
        bytes,
        caps,
        fitting_caps,
        would_archive,
        would_apply,
        ..
    } = adopted;
    let soft = |caps: &Caps| {
        format!("{} a topic and {} in all", size(caps.topic.soft), size(caps.agent.soft))
    };
    let mut text = format!(
        "{agent} {} {}: {} in {}, {}. No file there was changed.\nIts soft caps are {}.\n",
        if dry_run { "would be" } else { "is now" },
        path.display(),
        counted(*facts, "fact"),
        counted(*topics, "topic"),
        size(*bytes),
        soft(caps)
    );
    text.push_str(match (would_apply.is_empty(), would_archive.is_empty()) {
        (true, _) => "The next write or consolidation would archive nothing.\n",
        (false, true) => "Nothing would be archived. The next consolidation would have:\n",
        (false, false) => "A write archives what is over a hard cap, and `mem undo` reverses that. The next consolidation would have:\n",
    });
    for step in would_apply.iter().take(STEPS_SHOWN) {
        let topic = step.topic.as_ref().map(|topic| format!("{topic}: ")).unwrap_or_default();
        text.push_str(&format!("- {topic}{}\n", step.reason));
    }
    if would_apply.len() > STEPS_SHOWN {
        text.push_str(&more_in_json(would_apply.len() - STEPS_SHOWN, "step"));
    }
    text.extend(fitting_caps.iter().map(|caps| {
        format!(
            "To keep all of it live, run this again with --fit-caps, which sets {}.\n",
            soft(caps)
        )
    }));
    text
}
