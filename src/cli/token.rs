//! `mem token`.

use mem::{Result, Token, TokenScope};
use serde_json::{Value, json};

use super::input;
use super::reply::Reply;
use super::session::{Session, usage};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a token for the agent that -a names, or for a tenant; it is shown only once
    Create {
        /// Let it reach every agent of this tenant, and undo, review, purge and remove them
        #[arg(long, value_name = "NAME")]
        tenant: Option<String>,
        /// Refuse it every change
        #[arg(long)]
        read_only: bool,
        /// What to call it in the history
        #[arg(long)]
        name: Option<String>,
    },
    /// List the tokens that are valid
    List,
    /// Revoke a token, also while the server runs
    Revoke {
        /// Its id, its name, or the token itself; `-` reads standard input
        id: String,
    },
}

pub fn run(command: Command, session: &Session) -> Result<Reply> {
    let root = &session.root;
    match command {
        Command::Create { tenant, read_only, name } => {
            // Neither the default agent nor MEM_AGENT is meant: a token names what it reaches.
            let scope = match (session.globals.agent.clone(), tenant) {
                (Some(agent), None) => TokenScope::Agent(agent),
                (None, Some(tenant)) => TokenScope::Tenant(tenant),
                _ => {
                    let hint = "give either -a TENANT/NAME or --tenant NAME";
                    return Err(usage("a token is for one agent or one tenant", hint));
                }
            };
            let created = root.create_token(&scope, name.as_deref(), read_only)?;
            let mut reply = Reply::new(format!("{}\n", created.token));
            if let Value::Object(fields) = json!(created) {
                reply.fields = fields;
            }
            Ok(reply)
        }
        Command::List => {
            let tokens = root.tokens()?;
            Ok(Reply::new(tokens.iter().map(line).collect::<String>()).with_field("tokens", tokens))
        }
        Command::Revoke { id } => {
            let token = root.revoke_token(&input::text(id)?)?;
            Ok(Reply::new(format!("revoked {}", line(&token))).with_field("revoked", token))
        }
    }
}

fn line(token: &Token) -> String {
    let scope = match &token.scope {
        TokenScope::Agent(agent) => format!("agent {agent}"),
        _ => format!("tenant {}", token.tenant()),
    };
    let day = token.created.with_timezone(&chrono::Local).date_naive();
    let limit = if token.read_only { ", read-only" } else { "" };
    let name = token.name.as_ref().map(|name| format!(": {name}")).unwrap_or_default();
    format!("{} {day} {scope}{limit}{name}\n", token.id)
}
