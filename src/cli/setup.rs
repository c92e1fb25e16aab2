//! `mem setup`.

use mem::plain::visible;
use mem::{Memory, Result};

use super::confirm::ask;
use super::reply::Reply;
use super::schedule::{Crontab, crontab_line};
use super::session::Session;

const WITHOUT_MODEL: &str = "Recall goes by words alone, and misses most questions that are worded \
                             unlike their facts.";

#[derive(clap::Args)]
pub struct Args {
    /// Add the nightly consolidation to your crontab without asking
    #[arg(long)]
    yes: bool,
    /// Download no model; recall then matches by words alone
    #[arg(long)]
    no_model: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let warnings = memory.init()?.warnings;
    let (name, path) =
        (memory.agent().map(ToString::to_string), memory.path().display().to_string());
    let (model, of_model) = set_up_model(args, session, &memory)?;
    let (is_scheduled, of_schedule) = schedule(args, session)?;
    let text = format!(
        "Store: {} is in {path}\nModel: {of_model}\nSchedule: {of_schedule}\n\
         Next: `mem connect claude-code` in a project, or `mem write \"Invoices go out on the 5th.\"`\n",
        name.as_deref().unwrap_or_default()
    );
    let mut reply = Reply::new(visible(&text))
        .with_field("agent", name)
        .with_field("path", path)
        .with_field("model", model)
        .with_field("scheduled", is_scheduled)
        .with_field("notes", [of_model, of_schedule]);
    reply.warnings = warnings;
    Ok(reply)
}

/// Returns the model that is in use afterwards, and what to say of it. A model that cannot be had
/// stops nothing.
#[cfg(feature = "semantic")]
fn set_up_model(
    args: &Args,
    session: &Session,
    memory: &Memory,
) -> Result<(Option<String>, String)> {
    const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

    let chosen = memory.semantic_model();
    if args.no_model {
        let none = || format!("none. {WITHOUT_MODEL} `mem setup` adds the model later.");
        return Ok((
            chosen.map(str::to_owned),
            chosen.map_or_else(none, |it| format!("{it} stays on.")),
        ));
    }
    let model = match super::semantic::download(chosen.unwrap_or(mem::DEFAULT_MODEL), session) {
        Ok(model) => model,
        Err(error) => {
            return Ok((
                None,
                format!("none: {error}. {WITHOUT_MODEL} Run `mem setup` again to retry."),
            ));
        }
    };
    // The settings have changed, and what the agent already knows should not slow its first recall.
    super::semantic::index(&Session::open(session.globals.clone())?.memory()?)?;
    let mut text = format!("{model}, so recall matches by meaning too.");
    if model == mem::DEFAULT_MODEL {
        text += &format!(
            " It knows English; for other languages, run `mem semantic on {MULTILINGUAL}`."
        );
    }
    Ok((Some(model), text))
}

#[cfg(not(feature = "semantic"))]
fn set_up_model(args: &Args, _: &Session, _: &Memory) -> Result<(Option<String>, String)> {
    let cause = if args.no_model { "" } else { ", since this build lacks the `semantic` feature" };
    Ok((None, format!("none{cause}. {WITHOUT_MODEL}")))
}

/// Returns whether the store is consolidated nightly afterwards, and what to say of that.
fn schedule(args: &Args, session: &Session) -> Result<(bool, String)> {
    let line = crontab_line(session)?;
    let by_hand = |cause: &str| {
        (
            false,
            format!("none{cause}. Memory stays tidy if this runs every night: {}", line.trim_end()),
        )
    };
    if !args.yes && !session.is_interactive() {
        return Ok(by_hand(" was added; `mem setup --yes` adds it to your crontab"));
    }
    let crontab = match Crontab::read() {
        Ok(crontab) if crontab.has(&line) => {
            return Ok((true, "your crontab has it already.".into()));
        }
        Ok(crontab) => crontab,
        Err(error) => return Ok(by_hand(&format!(": {error:#}"))),
    };
    let question = format!("Add this to your crontab, to tidy memory every night?\n  {line}[Y/n] ");
    let is_yes = |answer: String| ["", "y", "yes"].contains(&answer.to_lowercase().as_str());
    if !args.yes && !ask(&question).is_some_and(is_yes) {
        return Ok(by_hand(""));
    }
    Ok(match crontab.add(&line) {
        Ok(()) => {
            (true, "added to your crontab; `mem consolidate` runs every night at 03:17.".into())
        }
        Err(error) => by_hand(&format!(": {error:#}")),
    })
}
