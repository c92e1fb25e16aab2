//! `mem consolidate`.

use std::path::PathBuf;

use mem::plain::{counted, excerpt, size};
use mem::{Consolidated, Fact, Memory, Outcome, Plan, Proposal, Result, requests};

use super::confirm::ask;
use super::fleet::{Selection, Work};
use super::input;
use super::reply::{Reply, more_in_json};
use super::session::Session;

/// How many suggestions the text lists. JSON has them all.
const SUGGESTIONS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("mode").args(["brief", "apply", "review", "accept", "dismiss"]).conflicts_with_all(["all", "tenant"]))]
pub struct Args {
    #[command(flatten)]
    fleet: Selection,
    #[command(flatten)]
    mode: requests::Consolidate,
    /// Check a plan that answers the brief, and apply its valid operations: a file, or `-`
    #[arg(long, value_name = "PLAN")]
    apply: Option<PathBuf>,
    /// Print only what needs attention, for cron
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let consolidate = |memory: &Memory| {
        let outcome = match (args.mode.dry_run, args.fleet.is_wanted()) {
            (true, _) => memory.rehearse_consolidation()?,
            (false, true) => memory.consolidate_if_due(session.is_json())?,
            (false, false) => memory.consolidate()?,
        };
        let error = outcome.value.error();
        Ok(Reply {
            error,
            ..session
                .reply(outcome, |outcome| if args.quiet { String::new() } else { render(outcome) })
        })
    };
    if args.fleet.is_wanted() {
        let mut reply = args.fleet.run(session, Work::Computing, consolidate, |_, _| {})?;
        // Suggestions take half of the time, and would be too many to read for many agents.
        if !(args.quiet || args.mode.dry_run || session.is_json()) {
            reply
                .text
                .push_str("(Suggestions are left out: add --json, or consolidate one agent.)\n");
        }
        return Ok(reply);
    }
    let memory = session.memory()?;
    if let Some(path) = &args.apply {
        let plan = Plan::parse(&input::file(path)?)?;
        Ok(applied(
            session,
            if args.mode.dry_run { memory.rehearse_plan(&plan)? } else { memory.apply(&plan)? },
        ))
    } else if args.mode.brief {
        Ok(session.reply(memory.brief()?, |outcome| outcome.value.brief.clone()))
    } else if args.mode.review {
        review(&memory, session)
    } else if !args.mode.accept.is_empty() {
        Ok(applied(session, memory.accept(&args.mode.accept)?))
    } else if !args.mode.dismiss.is_empty() {
        Ok(session.reply(memory.dismiss(&args.mode.dismiss)?, |_| {
            format!("dismissed {}\n", counted(args.mode.dismiss.len(), "proposal"))
        }))
    } else {
        consolidate(&memory)
    }
}

fn applied(session: &Session, outcome: Outcome<Consolidated>) -> Reply {
    Reply { error: outcome.value.plan_error(), ..session.reply(outcome, render) }
}

fn review(memory: &Memory, session: &Session) -> Result<Reply> {
    let outcome = memory.review()?;
    if !session.is_interactive() || outcome.value.proposals.is_empty() {
        return Ok(session.reply(outcome, |outcome| {
            match outcome.value.proposals.iter().map(render_proposal).collect::<String>() {
                none if none.is_empty() => "no proposals are waiting\n".to_owned(),
                list => list + "Decide with `mem consolidate --accept ID` or `--dismiss ID`.\n",
            }
        }));
    }
    let (mut accepted, mut dismissed) = (Vec::new(), Vec::new());
    for proposal in &outcome.value.proposals {
        let question = "accept, dismiss, or leave for later? [a/d/L] ";
        match ask(&(render_proposal(proposal) + question)).as_deref() {
            Some("a" | "accept") => accepted.push(proposal.id.clone()),
            Some("d" | "dismiss") => dismissed.push(proposal.id.clone()),
            _ => {}
        }
    }
    memory.dismiss(&dismissed)?;
    Ok(applied(session, memory.accept(&accepted)?))
}

fn render_proposal(proposal: &Proposal) -> String {
    let Proposal { id, operation, facts, reason, doubt, author, .. } = proposal;
    let reason = author.as_ref().map_or(reason.clone(), |author| format!("proposed by {author}"));
    let field = |name: &str, label: &str| {
        operation[name]
            .as_str()
            .map(|value| format!("  {label} {}\n", excerpt(value, usize::MAX)))
            .unwrap_or_default()
    };
    let facts: String = facts.iter().map(Fact::item).map(|item| format!("  {item}")).collect();
    format!(
        "{id} {}: {reason}\n{facts}{}{}{}{}{}{}{}  doubt: {doubt}\n",
        operation["op"].as_str().unwrap_or_default(),
        field("text", "new text:"),
        field("key", "key:"),
        field("until", "until:"),
        field("source", "source:"),
        field("topic", "topic:"),
        field("section", "section:"),
        if operation["pin"] == true { "  pinned\n" } else { "" }
    )
}

fn render(outcome: &Outcome<Consolidated>) -> String {
    let Consolidated { applied, suggestions, pending, bytes_before, bytes_after, diff, .. } =
        &outcome.value;
    let mut text = diff.clone().unwrap_or_default().replace("\r\n", "\n");
    text.push_str(&outcome.value.steps_text());
    let sizes = format!("{} to {}", size(*bytes_before), size(*bytes_after));
    text.push_str(&match &outcome.operation {
        _ if applied.is_empty() => format!("nothing changed; memory has {}\n", size(*bytes_after)),
        _ if diff.is_some() => format!("would go from {sizes}; nothing was changed\n"),
        Some(operation) if applied.iter().any(|step| step.op == "retention") => format!(
            "went from {sizes}; `mem undo {operation}` puts the facts back, but retention is final\n"
        ),
        Some(operation) => format!("went from {sizes}; `mem undo {operation}` reverses this\n"),
        None => String::new(),
    });
    for suggestion in suggestions.iter().take(SUGGESTIONS_SHOWN) {
        let command = if suggestion.command.len() > 60 {
            "mem consolidate --brief"
        } else {
            &suggestion.command
        };
        text.push_str(&format!(
            "to decide in {}: {} (`{command}`)\n",
            suggestion.topic, suggestion.message
        ));
    }
    if suggestions.len() > SUGGESTIONS_SHOWN {
        text.push_str(&more_in_json(suggestions.len() - SUGGESTIONS_SHOWN, "suggestion"));
    }
    if *pending > 0 {
        text.push_str(&format!(
            "{} to review: `mem consolidate --review`\n",
            counted(*pending, "proposal")
        ));
    }
    text
}
