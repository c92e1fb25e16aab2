//! `mem setup`.

use std::path::Path;

use mem::plain::visible;
use mem::{Connected, Host, HostScope, Memory, Outcome, Result, Warning};

use super::confirm::agrees;
use super::connect::connection;
use super::reply::Reply;
use super::schedule::{Crontab, crontab_line};
use super::session::Session;

const WITHOUT_MODEL: &str = "Recall goes by words alone, and misses most questions that are worded \
                             unlike their facts.";

const WRITE_A_FACT: &str =
    "`mem connect claude-code` in a project, or `mem write \"Invoices go out on the 5th.\"`";
const USE_A_HOST: &str = "start a host, and tell it something to remember. Your projects share \
                          one memory; `mem connect HOST` in a project gives that one its own.";

#[derive(clap::Args)]
pub struct Args {
    /// Connect the installed hosts and add the nightly consolidation to your crontab, without asking
    #[arg(long)]
    yes: bool,
    /// Download no model; recall then matches by words alone
    #[arg(long)]
    no_model: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let mut warnings = memory.init()?.warnings;
    let (name, path) =
        (memory.agent().map(ToString::to_string), memory.path().display().to_string());
    let (model, of_model) = set_up_model(args, session, &memory)?;
    let mut hosts = Vec::new();
    let mut of_hosts = Vec::new();
    for host in Host::installed() {
        let (is_connected, note) = connect(host, args, session, &mut warnings);
        hosts.extend(is_connected.then_some(host));
        of_hosts.push(format!("{}: {note}", host.title()));
    }
    let (is_scheduled, of_schedule) = schedule(args, session)?;
    let (host_lines, next) = match (of_hosts.is_empty(), hosts.is_empty()) {
        (true, _) => ("Hosts: none was found.".to_owned(), WRITE_A_FACT),
        (false, true) => (of_hosts.join("\n"), WRITE_A_FACT),
        (false, false) => (of_hosts.join("\n"), USE_A_HOST),
    };
    let text = format!(
        "Store: {} is in {path}\nModel: {of_model}\n{host_lines}\nSchedule: {of_schedule}\nNext: {next}\n",
        name.as_deref().unwrap_or_default()
    );
    let mut reply = Reply::new(visible(&text))
        .with_field("agent", name)
        .with_field("path", path)
        .with_field("model", model)
        .with_field("scheduled", is_scheduled)
        .with_field("hosts", hosts)
        .with_field("notes", [vec![of_model, of_schedule], of_hosts].concat());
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

/// Returns whether a host is connected for all projects afterwards, and what to say of that. A host
/// that cannot be connected stops nothing.
fn connect(
    host: Host,
    args: &Args,
    session: &Session,
    warnings: &mut Vec<Warning>,
) -> (bool, String) {
    let by_hand = format!("`mem connect {host} --global` connects it.");
    let question = format!(
        "Connect {} for all your projects? It may then use mem's tools, and your prompts are stored. ",
        host.title()
    );
    let run = |dry_run: bool| {
        let mut connection = connection(host, true, session)?;
        connection.agent = connection.agent.or(host.named_agent(HostScope::Global, Path::new("")));
        connection.dry_run = dry_run;
        session.root.connect(&connection)
    };
    // Older entries are brought up to date, but a host is not turned to another agent or store.
    let is_settled = |plan: Outcome<Connected>| !plan.value.changed || !plan.warnings.is_empty();
    if host.is_connected_globally() && run(true).is_ok_and(is_settled) {
        return (true, format!("connected already; `mem connect {host} --global` renews that."));
    } else if !(args.yes || session.is_interactive() && agrees(&question)) {
        return (false, format!("found; {by_hand}"));
    }
    match run(false) {
        Ok(outcome) => {
            warnings.extend(outcome.warnings);
            let files = outcome.value.files.iter().map(|file| file.path.to_string_lossy());
            let mut note = format!("connected, in {}.", Vec::from_iter(files).join(" and "));
            note.extend(outcome.value.allowed.iter().map(|what| format!("\n  Allowed: {what}.")));
            note.extend(outcome.value.to_approve.map(|what| format!("\n  Left to you: {what}.")));
            (true, note)
        }
        Err(error) => (false, format!("not connected: {error}. Once that is mended, {by_hand}")),
    }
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
    let question = format!("Add this to your crontab, to tidy memory every night?\n  {line}");
    if !args.yes && !agrees(&question) {
        return Ok(by_hand(""));
    }
    Ok(match crontab.add(&line) {
        Ok(()) => {
            (true, "added to your crontab; `mem consolidate` runs every night at 03:17.".into())
        }
        Err(error) => by_hand(&format!(": {error:#}")),
    })
}
