//! Every form of every command. None takes a path, a program or a URL.

use std::sync::LazyLock;

use serde_json::Value;

use super::body::Fields;
use super::form::{Form, Rights, Subject};
use super::objects::{
    Agents, Id, ListedAgent, Named, Nothing, Remove, Removed, ToolCall, ToolInput,
};
use crate::agent::Agent;
use crate::commands::{self, PurgedTenant, Tokens};
use crate::consolidate::{Consolidated, Plan};
use crate::error::{Error, Outcome, Result};
use crate::export::Export;
use crate::mcp;
use crate::memory::Memory;
use crate::memory_tool::ToolResult;
use crate::requests::{
    Consolidate, Context, Conversations, Forget, History, Log, Move, Pin, Purge, Recall, Search,
    Show, State, Topic, Undo, Write,
};
use crate::store::{AgentName, Removal, Root};

const READ: Rights = Rights::READ;
const WRITE: Rights = Rights::WRITE;
const OWNER_READ: Rights = Rights::OWNER_READ;
const OWNER: Rights = Rights::ALL;

pub(crate) static ON_AGENT: LazyLock<Vec<Form<Memory>>> = LazyLock::new(|| {
    [on_facts(), on_conversations(), for_models(), consolidation(), for_owners()]
        .into_iter()
        .flatten()
        .collect()
});

pub(crate) static ON_TENANT: LazyLock<Vec<Form<Tenant>>> = LazyLock::new(|| {
    vec![
        Form::new(
            ("agents", "agents()", OWNER_READ),
            "List the tenant's agents.",
            |Nothing {}, it: &Tenant| {
                let listed =
                    |name: &AgentName| ListedAgent { name: it.root.redact(&name.to_string()) };
                Ok(it
                    .root
                    .agents_in(&it.name)?
                    .map(|all| Agents { agents: all.iter().map(listed).collect() }))
            },
        ),
        Form::failing(
            ("purge", "purge(text)", OWNER),
            "Destroy all that holds some words in every agent of the tenant, for good.",
            |purge: Purge, it: &Tenant| {
                let sign = |agent: Agent| match &it.caller {
                    Some(caller) => agent.with_actor("http").with_caller(caller.clone()),
                    None => agent.with_actor("call"),
                };
                commands::purge_tenant(&it.root, &it.name, &confirmed(&purge)?, sign, purge.dry_run)
            },
            PurgedTenant::error,
        )
        .reading_if(is_dry_run),
        Form::new(
            ("name", "name(id)", OWNER_READ),
            "Get the name of the agent for an id of your own, such as a phone number.",
            |Id { id }, it: &Tenant| {
                if !it.root.has_id_key(&it.name) {
                    it.rights.allow(OWNER, "a tenant's first `name` creates its key, so it")?;
                }
                let agent = it.root.agent_for_id(&it.name, &id)?.to_string();
                Ok(Outcome::new(Named { agent }, Vec::new()))
            },
        ),
    ]
});

pub(crate) struct Tenant {
    root: Root,
    name: String,
    rights: Rights,
    /// The token's name, for a request to the server.
    caller: Option<String>,
}

impl Tenant {
    pub fn new(root: Root, name: &str, rights: Rights, caller: Option<String>) -> Self {
        Self { root, name: name.to_owned(), rights, caller }
    }
}

impl Subject for Tenant {
    fn confirmed(self) -> Self {
        self
    }
}

impl Subject for Memory {
    fn confirmed(self) -> Self {
        self.destroying_secrets()
    }
}

fn on_facts() -> Vec<Form<Memory>> {
    vec![
        Form::new(
            ("recall", "recall(query)", READ),
            "Get the pinned facts and the best matches, within a token budget.",
            Recall::run,
        ),
        Form::new(
            ("show", "show(topic)", READ),
            "List the facts of a topic, or all of them.",
            Show::run,
        ),
        Form::new(
            ("write", "write(text!)", WRITE),
            "Add a fact, or replace the one with the same key.",
            |it: Write, memory: &Memory| it.writer(memory).write(&it.draft(&it, memory.clock())?),
        )
        .confirmable(),
        Form::new(
            ("write batch", "write_batch(batch!) -text -replace", WRITE),
            "Write several facts, all or none.",
            |it: Write, memory: &Memory| {
                refuse_beside_batch(it.text.as_ref().or(it.replace.as_ref()))?;
                in_batch(
                    &it.batch,
                    |item| item.draft(&it, memory.clock()),
                    |all| it.writer(memory).write_batch(all),
                )
            },
        )
        .confirmable(),
        Form::new(
            ("update", "update(replace!, text!) -batch", WRITE),
            "Replace a fact in place.",
            |it: Write, memory: &Memory| {
                it.replace.as_ref().ok_or_else(no_fact)?;
                it.writer(memory).write(&it.draft(&it, memory.clock())?)
            },
        )
        .confirmable(),
        Form::new(
            ("forget", "forget(refs!)", WRITE),
            "Remove facts; undo brings them back.",
            |it: Forget, memory: &Memory| match it.refs.is_empty() {
                true => Err(no_fact()),
                false => memory.forget(&it.refs),
            },
        )
        .confirmable(),
        Form::new(
            ("forget topic", "forget_topic(topic!) -refs", OWNER),
            "Remove a topic's facts.",
            |it: Forget, memory: &Memory| {
                refuse_refs(&it.refs)?;
                memory.forget_topic(&it.topic.unwrap_or_default())
            },
        )
        .confirmable(),
        Form::new(
            ("forget source", "forget_source(source!) -refs", OWNER),
            "Remove the facts that have a source.",
            |it: Forget, memory: &Memory| {
                refuse_refs(&it.refs)?;
                memory.forget_source(&it.source.unwrap_or_default())
            },
        )
        .confirmable(),
        Form::new(
            ("forget everything", "forget_everything() -refs", OWNER),
            "Remove all facts. Transcripts and states remain.",
            |it: Forget, memory: &Memory| {
                refuse_refs(&it.refs)?;
                memory.forget_everything()
            },
        )
        .confirmable(),
        Form::new(
            ("pin", "pin(ref)", WRITE),
            "Pin a fact, so that every recall returns it.",
            |it: Pin, memory: &Memory| memory.pin(&it.reference),
        ),
        Form::new(("unpin", "unpin(ref)", WRITE), "Unpin a fact.", |it: Pin, memory: &Memory| {
            memory.unpin(&it.reference)
        }),
        Form::new(
            ("status", "status()", READ),
            "Get the size of the memory against each cap.",
            |Nothing {}, memory: &Memory| memory.status(Tokens::Estimated),
        ),
    ]
}

fn on_conversations() -> Vec<Form<Memory>> {
    vec![
        Form::new(
            ("context", "context(text)", READ),
            "Get a block for the prompt: pinned facts, state, relevant facts and last turns.",
            Context::run,
        ),
        Form::new(
            ("log", "log(text!)", WRITE),
            "Append a turn to a conversation's transcript.",
            |it: Log, memory: &Memory| memory.log(&[it.utterance(&it, memory.clock())?]),
        ),
        Form::new(
            ("log batch", "log_batch(batch!) -text", WRITE),
            "Append several turns, all or none.",
            |it: Log, memory: &Memory| {
                refuse_beside_batch(it.text.as_ref())?;
                in_batch(
                    &it.batch,
                    |item| item.utterance(&it, memory.clock()),
                    |all| memory.log(all),
                )
            },
        ),
        Form::new(
            ("conversations", "conversations()", READ),
            "List the conversations, latest first.",
            |it: Conversations, memory: &Memory| memory.conversations(it.limit),
        ),
        Form::new(("search", "search(query)", READ), "Search the transcripts.", Search::in_turns),
        Form::new(
            ("search sources", "search_sources(query!) -conversation -since -until -around", READ),
            "Search the reference folders.",
            Search::in_sources,
        ),
        Form::new(
            ("state", "state(conversation) -expect", READ),
            "Read a conversation's rolling state.",
            |it: State, memory: &Memory| memory.state(&it.conversation),
        ),
        Form::new(
            ("state text", "set_state(conversation, text!)", WRITE),
            "Rewrite a conversation's rolling state.",
            |it: State, memory: &Memory| {
                memory.set_state(
                    &it.conversation,
                    &it.text.unwrap_or_default(),
                    it.expect.as_deref(),
                )
            },
        )
        .confirmable(),
        Form::new(
            ("state refresh", "refresh_state(conversation) -expect", WRITE),
            "Have the configured model bring a conversation's state up to date.",
            |it: State, memory: &Memory| memory.refresh_state(&it.conversation),
        ),
    ]
}

fn for_models() -> Vec<Form<Memory>> {
    vec![
        Form::new(
            ("list-tools", "list_tools()", READ),
            "Get the tools of the MCP server, to offer to a model through any framework.",
            |Nothing {}, _: &Memory| Ok(Outcome::new(mcp::model_tools(), Vec::new())),
        ),
        Form::new(
            ("run-tool", "run_tool(name, input)", WRITE),
            "Carry out a model's call of one of those tools. A refusal is a result, for the model to read.",
            |it: ToolCall, memory: &Memory| {
                Ok(Outcome::new(mcp::run_model_tool(&memory.agent, &it.name, it.input), Vec::new()))
            },
        ).reading_if(|it| it.get("name").and_then(Value::as_str).is_some_and(mcp::only_reads)),
        Form::failing(
            ("tool", "tool(input)", WRITE),
            "Carry out a command of Anthropic's memory tool.",
            |it: ToolInput, memory: &Memory| Ok(memory.run_tool(&Value::from(it.input).to_string())),
            |result: &ToolResult| result.error.clone(),
        ).reading_if(|it| it.get("input").is_some_and(|input| input["command"] == "view")),
    ]
}

fn consolidation() -> Vec<Form<Memory>> {
    vec![
        Form::failing(
            ("consolidate", "consolidate()", WRITE),
            "Drop duplicates, archive what is stale, and apply caps and retention.",
            |it: Consolidate, memory: &Memory| match it.dry_run {
                true => memory.rehearse_consolidation(),
                false => memory.consolidate(),
            },
            Consolidated::error,
        )
        .reading_if(is_dry_run),
        Form::new(
            ("consolidate brief", "brief() -dry_run", READ),
            "Get the part of consolidating that needs judgement, as a task for a model.",
            |_: Consolidate, memory: &Memory| memory.brief(),
        ),
        Form::failing(
            ("consolidate apply", "apply(apply!)", WRITE),
            "Check a plan that answers the brief, and apply its valid operations.",
            |it: Consolidate, memory: &Memory| {
                let plan = it.apply.unwrap_or_default();
                let plan =
                    Plan::parse(&plan.as_str().map_or_else(|| plan.to_string(), str::to_owned))?;
                if it.dry_run { memory.rehearse_plan(&plan) } else { memory.apply(&plan) }
            },
            Consolidated::plan_error,
        )
        .reading_if(is_dry_run),
        Form::new(
            ("consolidate review", "review() -dry_run", OWNER_READ),
            "List the proposals that wait for a person.",
            |_: Consolidate, memory: &Memory| memory.review(),
        ),
        Form::failing(
            ("consolidate accept", "accept(accept!) -dry_run", OWNER),
            "Apply proposals.",
            |it: Consolidate, memory: &Memory| {
                refuse_dry_run(&it)?;
                memory.accept(&it.accept)
            },
            Consolidated::plan_error,
        ),
        Form::new(
            ("consolidate dismiss", "dismiss(dismiss!) -dry_run", OWNER),
            "Drop proposals.",
            |it: Consolidate, memory: &Memory| {
                refuse_dry_run(&it)?;
                memory.dismiss(&it.dismiss)
            },
        ),
    ]
}

fn for_owners() -> Vec<Form<Memory>> {
    vec![
        Form::new(
            ("move", "move(refs, topic)", OWNER),
            "Move facts to another topic.",
            |it: Move, memory: &Memory| memory.move_to(&it.refs, &it.topic),
        ),
        Form::new(
            ("archive", "archive(topic)", OWNER),
            "Move a topic's facts to the archive, all but the pinned ones.",
            |it: Topic, memory: &Memory| memory.archive(&it.topic),
        ),
        Form::new(
            ("restore", "restore(topic)", OWNER),
            "Bring a topic's facts back from the archive.",
            |it: Topic, memory: &Memory| memory.restore(&it.topic),
        ),
        Form::new(
            ("history", "history(ref)", OWNER_READ),
            "List who changed what, when and why.",
            |it: History, memory: &Memory| it.run(memory, usize::MAX),
        ),
        Form::new(
            ("undo", "undo(operation)", OWNER),
            "Reverse the last operation, or a given one.",
            |it: Undo, memory: &Memory| memory.undo(it.operation.as_deref()),
        )
        .confirmable(),
        Form::new(
            ("export", "export()", OWNER_READ),
            "Get the whole memory, as records that import reads back.",
            |Nothing {}, memory: &Memory| memory.export(&Export::default()),
        ),
        Form::new(
            ("purge", "purge(text)", OWNER),
            "Destroy every fact, turn and record that holds some words, for good.",
            |it: Purge, memory: &Memory| memory.purge_all(&confirmed(&it)?, it.dry_run),
        )
        .reading_if(is_dry_run),
        Form::new(
            ("remove", "remove()", OWNER),
            "Delete the agent with its facts, conversations, history and tokens, for good.",
            |it: Remove, memory: &Memory| {
                let root = &memory.agent.root;
                let removal = Removal::Agent(memory.agent.writable_name()?.clone());
                let outcome = match (it.dry_run, it.yes) {
                    (true, _) => root.rehearse_removal(&removal)?,
                    (false, true) => root.remove(&removal)?,
                    (false, false) => return Err(unconfirmed("removed")),
                };
                Ok(outcome
                    .map(|all| Removed { removed: all.iter().map(ToString::to_string).collect() }))
            },
        )
        .reading_if(is_dry_run),
    ]
}

/// Converts the items of a batch and runs them, and names the item that an error is about.
fn in_batch<I, C, T>(
    items: &Option<Vec<I>>,
    convert: impl Fn(&I) -> Result<C>,
    run: impl FnOnce(&[C]) -> Result<T>,
) -> Result<T> {
    let items = items.iter().flatten().enumerate();
    let converted = items.map(|(at, item)| convert(item).map_err(|error| error.about_item(at)));
    converted.collect::<Result<Vec<C>>>().and_then(|all| run(&all)).map_err(|error| {
        match error.item() {
            Some(at) => error.at(format!("batch[{at}]")),
            None => error,
        }
    })
}

fn is_dry_run(fields: &Fields) -> bool {
    fields.get("dry_run").is_some_and(|it| it == true)
}

fn refuse_beside_batch(field: Option<&String>) -> Result<()> {
    let hint = "put it in an item of the batch";
    field.map_or(Ok(()), |_| Err(Error::usage("a text or a ref is given beside `batch`", hint)))
}

fn refuse_refs(refs: &[String]) -> Result<()> {
    let hint = "give one of `refs`, `topic`, `source` and `everything`";
    refs.first().map_or(Ok(()), |_| Err(Error::usage("`refs` is given with another choice", hint)))
}

fn refuse_dry_run(arguments: &Consolidate) -> Result<()> {
    match arguments.dry_run {
        true => Err(Error::usage("a decision cannot be rehearsed", "leave out `dry_run`")),
        false => Ok(()),
    }
}

fn no_fact() -> Error {
    Error::usage("no fact is named", "give its id, or TOPIC#KEY, in `refs`")
}

fn confirmed(purge: &Purge) -> Result<Vec<&str>> {
    if purge.dry_run || purge.yes { Ok(purge.texts()) } else { Err(unconfirmed("purged")) }
}

fn unconfirmed(verb: &str) -> Error {
    let hint = "look first with `dry_run`, then add `yes`";
    Error::usage(format!("nothing was {verb}, since that cannot be undone"), hint)
}
