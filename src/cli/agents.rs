//! `mem agents`.

use mem::plain::{counted, some_of};
use mem::{AgentName, Outcome, Removal, Result};
use serde_json::{Value, json};

use super::confirm::is_confirmed;
use super::input;
use super::reply::Reply;
use super::session::{Session, usage};
use super::usage::not_a_flag;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// List only this tenant's agents
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Delete an agent or a whole tenant, for good
    Remove(RemoveArgs),
    /// Print the name of the agent for an id of your own, such as a phone number
    Name {
        /// Any text; `-` reads standard input
        #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
        id: String,
        /// The tenant that the agent belongs to
        #[arg(long, value_name = "NAME")]
        tenant: String,
    },
}

#[derive(clap::Args)]
struct RemoveArgs {
    /// The agent, as NAME or TENANT/NAME
    #[arg(required_unless_present = "tenant")]
    name: Option<String>,
    /// Delete this tenant with all its agents
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    tenant: Option<String>,
    /// Go ahead; this cannot be undone
    #[arg(long)]
    yes: bool,
    /// Say what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let agents = match (args.command, args.tenant) {
        (None, None) => session.root.agents()?,
        (None, Some(tenant)) => session.root.agents_in(&tenant)?.value,
        (Some(Command::Remove(args)), None) => return remove(args, session),
        (Some(Command::Name { id, tenant }), None) => {
            // `echo` ends its text with a line break, which is no part of the id.
            let id = if id == "-" {
                input::text(id)?.trim_end_matches(['\r', '\n']).to_owned()
            } else {
                id
            };
            let agent = session.root.agent_for_id(&tenant, &id)?;
            return Ok(Reply::new(format!("{agent}\n")).with_field("agent", agent));
        }
        // Ignored, it would have `--tenant acme remove booker` delete `local/booker`.
        (Some(_), Some(_)) => {
            return Err(usage(
                "--tenant stands before `remove`",
                "put it last, or give TENANT/NAME",
            ));
        }
    };
    let names = names(session, &agents);
    let text: String = names.iter().map(|name| format!("{name}\n")).collect();
    let agents: Value = names.iter().map(|name| json!({"name": name})).collect();
    Ok(Reply::new(text).with_field("agents", agents))
}

fn names(session: &Session, agents: &[AgentName]) -> Vec<String> {
    agents.iter().map(|agent| session.root.redact(&agent.to_string())).collect()
}

fn remove(args: RemoveArgs, session: &Session) -> Result<Reply> {
    if session.globals.dir.is_some() {
        return Err(usage("a folder opened with --dir is read-only", "name an agent instead"));
    }
    // The default agent is never meant: a deletion names what it deletes.
    let removal = match (args.name, args.tenant) {
        (Some(name), _) => Removal::Agent(name.parse()?),
        (None, tenant) => Removal::Tenant(tenant.unwrap_or_default()),
    };
    let reply = |verb: &str, mut outcome: Outcome<Vec<AgentName>>| {
        for warning in &mut outcome.warnings {
            warning.message = session.root.redact(&warning.message);
        }
        let names = names(session, &outcome.value);
        let text = format!("{verb} {}\n", render(&removal, &names));
        session.reply(outcome.map(|_| json!({"removed": names})), |_| text)
    };
    let preview = session.root.rehearse_removal(&removal)?;
    if args.dry_run {
        return Ok(reply("would remove", preview));
    }
    let what = render(&removal, &names(session, &preview.value));
    if !(args.yes || (session.is_interactive() && is_confirmed(&format!("would remove {what}\n"))))
    {
        let message = format!("nothing was removed: this deletes {what} for good");
        return Err(usage(message, "add --yes to go ahead"));
    }
    Ok(reply("removed", session.root.remove(&removal)?))
}

fn render(removal: &Removal, names: &[String]) -> String {
    match removal {
        Removal::Tenant(_) if names.is_empty() => "a tenant with no agents".to_owned(),
        Removal::Tenant(_) => {
            format!("a tenant with {} ({})", counted(names.len(), "agent"), some_of(names, 10))
        }
        _ => names.concat(),
    }
}
