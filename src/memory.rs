//! [`Memory`], the library's front. Each method hands its work to a command or a job.

use std::path::{Path, PathBuf};

use crate::adopt::{self, Adopted, Adoption};
use crate::agent::Agent;
use crate::commands::{
    self, Archived, Buffer, Checked, Draft, Forgotten, Moved, Operations, Passages, Pinned, Purged,
    PurgedTenant, Query, Recalled, Restored, Saved, Shown, Status, Tokens, TopicChanged, Undone,
    Written, WrittenBatch,
};
#[cfg(feature = "confine")]
use crate::confine::Allowed;
use crate::consolidate::{self, Advice, Brief, Consolidated, Plan, Review};
use crate::context::{self, Context};
use crate::conversation::{self, Conversations, Logged, Search, Searched, State, Utterance};
#[cfg(feature = "semantic")]
use crate::embedding::Progress;
use crate::error::{Outcome, Result};
use crate::export::{self, Export, Exported};
use crate::hosts::{self, Connected, Connection, HostStatus};
use crate::import::{self, Import, ImportProgress, Imported};
use crate::memory_tool::{self, ToolResult};
use crate::store::{AgentName, Root};
use crate::sync::{self, SyncOptions, Synced};
use crate::text::Clock;

/// A handle on one agent's memory, and on nothing else.
///
/// It holds no facts: every call reads the files as they are then, so it can be kept for long and
/// shared between threads. Settings are read once, when it is opened.
#[derive(Debug, Clone)]
pub struct Memory {
    pub(crate) agent: Agent,
}

impl Memory {
    /// Opens an agent's memory. The agent need not exist: the first change creates it.
    pub fn open(root: &Root, name: &AgentName) -> Result<Self> {
        Agent::open(root, name).map(|agent| Self { agent })
    }

    /// Looks at any folder as one agent's memory, under the root's settings. Nothing in the folder
    /// is ever changed or created.
    pub fn open_dir(root: &Root, dir: impl Into<PathBuf>) -> Result<Self> {
        Agent::open_dir(root, dir).map(|agent| Self { agent })
    }

    /// Sets the name under which this handle's changes appear in the history.
    #[must_use]
    pub fn with_actor(self, actor: &str) -> Self {
        Self { agent: self.agent.with_actor(actor) }
    }

    /// Lets this handle's changes destroy values that the guard suspects, for good. Otherwise such
    /// a change fails with [`crate::ErrorKind::Unconfirmed`]. The guard can be wrong, so this is
    /// for a person who has read that error, and never for a model.
    #[must_use]
    pub fn destroying_secrets(self) -> Self {
        Self { agent: self.agent.destroying_secrets() }
    }

    /// Marks this handle's changes as a model's, so that those which the setting `review` names wait
    /// for a person. [`Outcome::proposed`] then has their ids.
    #[must_use]
    pub fn for_model(self) -> Self {
        Self { agent: self.agent.for_model() }
    }

    /// Has each of this handle's changes to facts wait for a person.
    #[must_use]
    pub fn proposing(self) -> Self {
        Self { agent: self.agent.proposing() }
    }

    /// Returns the agent's name, or `None` for a folder opened with [`Self::open_dir`].
    pub fn agent(&self) -> Option<&AgentName> {
        self.agent.name()
    }

    /// Returns the directory that holds the files.
    pub fn path(&self) -> PathBuf {
        self.agent.path()
    }

    /// Returns the clock that this memory goes by.
    pub fn clock(&self) -> Clock {
        self.agent.clock()
    }

    /// Returns `text` with each suspect value replaced by `[redacted: kind]`.
    pub fn redact(&self, text: &str) -> String {
        self.agent.redact(text)
    }

    /// Creates the root, its settings file, the agent's directory and its index, where missing.
    pub fn init(&self) -> Result<Outcome<()>> {
        commands::init(&self.agent)
    }

    /// Adds a fact, or replaces the one with its key, or confirms its duplicate.
    pub fn write(&self, draft: &Draft) -> Result<Outcome<Written>> {
        commands::write(&self.agent, draft)
    }

    /// Writes several facts as one operation: all of them or, on any error, none.
    /// [`crate::Error::item`] says which draft is at fault.
    pub fn write_batch(&self, drafts: &[Draft]) -> Result<Outcome<WrittenBatch>> {
        commands::write_batch(&self.agent, drafts)
    }

    /// Returns the pinned facts and the best hits. Expired facts are left out.
    pub fn recall(&self, query: &Query) -> Result<Outcome<Recalled>> {
        commands::recall(&self.agent, query)
    }

    /// Returns the live facts of a topic, or with `None` of all.
    pub fn show(&self, topic: Option<&str>) -> Result<Outcome<Shown>> {
        commands::show(&self.agent, topic, false)
    }

    /// Does what [`Self::show`] does, with the facts that a cap archived too.
    pub fn show_with_capped(&self, topic: Option<&str>) -> Result<Outcome<Shown>> {
        commands::show(&self.agent, topic, true)
    }

    /// Removes facts, live or archived, each named by its id or as `topic#key`. A line that only
    /// introduces others has to be named together with them.
    pub fn forget(&self, references: &[impl AsRef<str>]) -> Result<Outcome<Forgotten>> {
        commands::forget(&self.agent, references)
    }

    /// Removes a topic's live file. What it has in the archive stays there.
    pub fn forget_topic(&self, topic: &str) -> Result<Outcome<Forgotten>> {
        commands::forget_topic(&self.agent, topic)
    }

    /// Removes the facts, live or archived, that have this source, in any case.
    pub fn forget_source(&self, source: &str) -> Result<Outcome<Forgotten>> {
        commands::forget_source(&self.agent, source)
    }

    /// Removes all live and archived facts. Transcripts, states and the history remain.
    pub fn forget_everything(&self) -> Result<Outcome<Forgotten>> {
        commands::forget_everything(&self.agent)
    }

    /// Pins a fact, so that every recall returns it and no cap archives it.
    pub fn pin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        commands::pin(&self.agent, reference)
    }

    /// Takes the pin off a fact.
    pub fn unpin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        commands::unpin(&self.agent, reference)
    }

    /// Moves facts, live or archived, to a topic, each under the section and lead-in that it had. A
    /// lead-in takes its facts along.
    pub fn move_to(&self, references: &[impl AsRef<str>], topic: &str) -> Result<Outcome<Moved>> {
        commands::move_to(&self.agent, references, topic)
    }

    /// Gives a topic, with its archive, another name.
    pub fn rename_topic(&self, old: &str, new: &str) -> Result<Outcome<TopicChanged>> {
        commands::rename_topic(&self.agent, old, new)
    }

    /// Sets the line that says what a topic is about, creating the topic if need be. An empty
    /// description removes it.
    pub fn describe_topic(&self, topic: &str, description: &str) -> Result<Outcome<TopicChanged>> {
        commands::describe_topic(&self.agent, topic, description)
    }

    /// Moves a topic's facts to the archive, and leaves a stub with only the pinned ones.
    pub fn archive(&self, topic: &str) -> Result<Outcome<Archived>> {
        commands::archive(&self.agent, topic)
    }

    /// Brings back what a cap or [`Self::archive`] moved, never over a live key or beside a live
    /// duplicate. Caps are not applied.
    pub fn restore(&self, topic: &str) -> Result<Outcome<Restored>> {
        commands::restore(&self.agent, topic)
    }

    /// Opens a topic, which need not exist, for editing. With `None` that is the only topic, or
    /// else the index.
    pub fn open_buffer(&self, topic: Option<&str>) -> Result<Outcome<Buffer>> {
        commands::open_buffer(&self.agent, topic)
    }

    /// Returns what was made of a buffer's text with its suspect values redacted, each judged with
    /// the headings above it.
    pub fn redact_buffer(&self, buffer: &Buffer, edited: &str) -> String {
        commands::redact_buffer(&self.agent, buffer, edited)
    }

    /// Saves what was made of a buffer's text, keeping what others wrote since it was opened.
    /// A line that still has its `[redacted: kind]` mark keeps its value.
    pub fn save_buffer(&self, buffer: &Buffer, edited: &str) -> Result<Outcome<Saved>> {
        commands::save_buffer(&self.agent, buffer, edited)
    }

    /// Returns the last `limit` operations, or those that changed one topic. Hand edits that no
    /// transaction has recorded yet come first, under the id that they will get.
    pub fn history(&self, topic: Option<&str>, limit: usize) -> Result<Outcome<Operations>> {
        commands::history(&self.agent, topic, None, limit)
    }

    /// Returns those of the operations that hold all of some words, in their lines, their reason or the
    /// name of whoever made them.
    pub fn search_history(
        &self,
        words: &str,
        topic: Option<&str>,
        limit: usize,
    ) -> Result<Outcome<Operations>> {
        commands::history(&self.agent, topic, Some(words), limit)
    }

    /// Returns the operations that touched one fact, across its rewordings and moves. It is named as
    /// `topic#key`, or by an id that it has or once had.
    pub fn history_of(&self, reference: &str, limit: usize) -> Result<Outcome<Operations>> {
        commands::history_of(&self.agent, reference, limit)
    }

    /// Reverses an operation. With `None` that is the last one that is neither an undo, a hand
    /// edit, a sync nor already undone, so repeated calls walk backwards. Caps are not applied.
    pub fn undo(&self, operation: Option<&str>) -> Result<Outcome<Undone>> {
        commands::undo(&self.agent, operation)
    }

    /// Destroys all that holds `text` as whole words, however they are spelled, and whole each topic,
    /// section or conversation that is named with it. This cannot be undone.
    pub fn purge(&self, text: &str) -> Result<Outcome<Purged>> {
        self.purge_all(&[text], false)
    }

    /// Returns what [`Self::purge`] would destroy, and changes nothing.
    pub fn rehearse_purge(&self, text: &str) -> Result<Outcome<Purged>> {
        self.purge_all(&[text], true)
    }

    /// Purges several texts as one operation, or with `dry_run` rehearses that.
    pub fn purge_all(&self, texts: &[&str], dry_run: bool) -> Result<Outcome<Purged>> {
        commands::purge(&self.agent, texts, dry_run)
    }

    /// Checks topics, index, archive, history and conversations.
    pub fn check(&self) -> Result<Outcome<Checked>> {
        commands::check(&self.agent)
    }

    /// Repairs the index and the stubs, drops damaged lines of the history, sets aside what is in the
    /// way in `.mem` and makes the files private. Then checks again.
    ///
    /// Suspect values stay, unless the handle is [`Self::destroying_secrets`].
    pub fn fix(&self) -> Result<Outcome<Checked>> {
        commands::fix(&self.agent)
    }

    /// Marks one of the guard's findings as harmless from now on, and checks again. `place` is a
    /// problem's [`accept`](crate::Problem::accept). A handle [for a model](Self::for_model) is refused.
    pub fn accept_finding(&self, place: &str) -> Result<Outcome<Checked>> {
        commands::accept_finding(&self.agent, place)
    }

    /// Measures memory against its caps. Where nothing has changed since this was last called
    /// today, no file is read.
    pub fn status(&self, tokens_are: Tokens) -> Result<Outcome<Status>> {
        commands::status(&self.agent, tokens_are)
    }

    /// Returns what [`Self::status`] does with estimated tokens.
    pub fn quick_status(&self) -> Result<Outcome<Status>> {
        self.status(Tokens::Estimated)
    }

    /// Returns what [`Self::check`] does. Where this found no problem last time and nothing has
    /// changed since, no file is read.
    pub fn quick_check(&self) -> Result<Outcome<Checked>> {
        commands::quick_check(&self.agent)
    }

    /// Returns the paragraphs of the agent's reference folders that best match a query.
    pub fn search_sources(
        &self,
        query: &str,
        limit: usize,
        explain: bool,
    ) -> Result<Outcome<Passages>> {
        commands::search_sources(&self.agent, query, limit, explain)
    }

    /// Appends turns to their transcripts: all of them or, on any error, none. Secrets are
    /// redacted, not refused. Logging is not in the history; only retention and purge remove turns.
    pub fn log(&self, turns: &[Utterance]) -> Result<Outcome<Logged>> {
        conversation::log(&self.agent, turns)
    }

    /// Returns the turns that best match a query.
    pub fn search(&self, search: &Search) -> Result<Outcome<Searched>> {
        conversation::search(&self.agent, search)
    }

    /// Lists the conversations, latest first: all, or as many as `limit`.
    pub fn conversations(&self, limit: Option<usize>) -> Result<Outcome<Conversations>> {
        conversation::conversations(&self.agent, limit)
    }

    /// Returns a conversation's state.
    pub fn state(&self, conversation: &str) -> Result<Outcome<State>> {
        conversation::state(&self.agent, conversation)
    }

    /// Rewrites a conversation's state, or with an empty text removes it. With `expect`, this is a
    /// conflict unless the state still has that revision. Earlier versions are in the history.
    pub fn set_state(
        &self,
        conversation: &str,
        text: &str,
        expect: Option<&str>,
    ) -> Result<Outcome<State>> {
        conversation::set_state(&self.agent, conversation, text, expect)
    }

    /// Returns what a model should know before it answers `message`, in at most `budget` tokens.
    /// State and turns come from `conversation` alone.
    pub fn context(
        &self,
        conversation: Option<&str>,
        message: &str,
        budget: usize,
    ) -> Result<Outcome<Context>> {
        context::context(&self.agent, conversation, message, budget)
    }

    /// Drops duplicates, archives what has expired and the older part of logs, applies what is sound
    /// of the configured model's plan, applies retention and the hard caps, and repairs the index, as
    /// one operation. A second run changes nothing and, with no model, costs little more than listing
    /// the directory.
    ///
    /// A model that fails does not stop the rest; its error is in [`Consolidated::failure`].
    pub fn consolidate(&self) -> Result<Outcome<Consolidated>> {
        consolidate::consolidate(&self.agent)
    }

    /// Returns what [`Self::consolidate`] would do without a model, with a diff, and changes nothing.
    pub fn rehearse_consolidation(&self) -> Result<Outcome<Consolidated>> {
        consolidate::rehearse_consolidation(&self.agent)
    }

    /// Checks each operation of a plan, and applies the sound ones as one operation. What a plan
    /// removes goes to the archive.
    pub fn apply(&self, plan: &Plan) -> Result<Outcome<Consolidated>> {
        consolidate::apply(&self.agent, plan)
    }

    /// Returns what [`Self::apply`] would do, with a diff, and changes nothing.
    pub fn rehearse_plan(&self, plan: &Plan) -> Result<Outcome<Consolidated>> {
        consolidate::rehearse_plan(&self.agent, plan)
    }

    /// Looks for what [`Self::check`] lets pass but a person would want to know of.
    pub fn advise(&self) -> Result<Outcome<Advice>> {
        consolidate::advise(&self.agent)
    }

    /// Returns the task of consolidating this memory, and changes nothing. The answer to it is a
    /// plan for [`Self::apply`].
    pub fn brief(&self) -> Result<Outcome<Brief>> {
        consolidate::brief(&self.agent)
    }

    /// Returns the proposals that wait for a person.
    pub fn review(&self) -> Result<Outcome<Review>> {
        consolidate::review(&self.agent)
    }

    /// Applies proposals, as one operation. The checks that need no proof still hold.
    pub fn accept(&self, ids: &[String]) -> Result<Outcome<Consolidated>> {
        consolidate::accept(&self.agent, ids)
    }

    /// Drops proposals. They are not made again while their facts stay as they are.
    pub fn dismiss(&self, ids: &[String]) -> Result<Outcome<Review>> {
        consolidate::dismiss(&self.agent, ids)
    }

    /// Has the configured model bring a conversation's state up to date. An answer that drops a
    /// number or name of the old state, or invents one, is refused.
    pub fn refresh_state(&self, conversation: &str) -> Result<Outcome<State>> {
        consolidate::refresh_state(&self.agent, conversation)
    }

    /// Does what [`Self::consolidate`] does. Finding the suggestions is most of the work, so a caller
    /// that will not show them can leave them out, with `with_suggestions` false.
    ///
    /// An agent with a model is always done in full, since only that tells if the model has work.
    pub fn consolidate_if_due(&self, with_suggestions: bool) -> Result<Outcome<Consolidated>> {
        consolidate::consolidate_if_due(&self.agent, with_suggestions)
    }

    /// Adds the facts, turns and states of other tools' files that the agent lacks, as one operation
    /// that one undo reverses. Secrets are redacted, not refused.
    pub fn import(
        &self,
        import: &Import,
        progress: &dyn Fn(ImportProgress),
    ) -> Result<Outcome<Imported>> {
        import::import(&self.agent, import, progress)
    }

    /// Returns the topics, the archive, the transcripts and the states as they are at one moment.
    pub fn export(&self, export: &Export) -> Result<Outcome<Exported>> {
        export::export(&self.agent, export)
    }

    /// Writes the records of [`Self::export`] as JSON Lines, without holding them in memory. It
    /// returns the counts, with no `records`, and the writer.
    ///
    /// `open` must give an empty writer, and is called again if the export has to start afresh.
    /// Changes to this memory wait until all is written, so give a file rather than a pipe.
    pub fn export_to<W: std::io::Write>(
        &self,
        export: &Export,
        open: impl Fn() -> std::io::Result<W>,
    ) -> Result<Outcome<(Exported, W)>> {
        export::export_to(&self.agent, export, open)
    }

    /// Tells whether the settings name a remote for this agent.
    pub fn has_remote(&self) -> bool {
        sync::has_remote(&self.agent)
    }

    /// Tells whether a sync with these options has a remote to go to.
    pub fn has_remote_with(&self, options: &SyncOptions) -> bool {
        sync::has_remote_with(&self.agent, options)
    }

    /// Fetches from the remote, merges by fact, and pushes. What arrives is an operation that can
    /// be undone. Caps are not applied. This runs the `git` program.
    ///
    /// If it fails after memory has changed, the error is in [`Synced::failure`].
    pub fn sync(&self, options: &SyncOptions) -> Result<Outcome<Synced>> {
        sync::sync(&self.agent, options)
    }

    /// Carries out one command of Anthropic's memory tool, given as the JSON of its input.
    pub fn run_tool(&self, input: &str) -> Outcome<ToolResult> {
        memory_tool::run_tool(&self.agent, input)
    }

    /// Serves this memory over the Model Context Protocol on standard input and output, until the
    /// input closes. A folder that is only looked at is always served read-only.
    #[cfg(feature = "mcp")]
    pub fn serve_mcp(&self, read_only: bool) -> Result<()> {
        crate::mcp::serve_mcp(&self.agent, read_only, false)
    }

    /// Does what [`Self::serve_mcp`] does, and sends each command's JSON as `structuredContent` too.
    #[cfg(feature = "mcp")]
    pub fn serve_structured_mcp(&self, read_only: bool) -> Result<()> {
        crate::mcp::serve_mcp(&self.agent, read_only, true)
    }

    /// Returns the model with which this agent matches by meaning, if one is switched on.
    pub fn semantic_model(&self) -> Option<&str> {
        self.agent.settings.semantic.as_deref()
    }

    /// Embeds the facts and turns that have no vector yet, in rounds between which writers get
    /// their turn. `progress` is told how many remain.
    #[cfg(feature = "semantic")]
    pub fn embed_all(&self, progress: impl FnMut(usize)) -> Result<()> {
        crate::semantic::embed_all(&self.agent, progress)
    }

    /// Confines the calling thread, and every process that it starts, for good. The agent is
    /// created first. Where the kernel cannot enforce all of this, it is an error.
    #[cfg(feature = "confine")]
    pub fn confine(&self, allowed: &Allowed) -> Result<()> {
        crate::confine::confine(&self.agent, allowed)
    }
}

impl Root {
    /// Does [`Memory::purge_all`] for every agent of a tenant, under the name `actor`. One that fails
    /// does not stop the rest.
    pub fn purge_tenant(
        &self,
        tenant: &str,
        texts: &[&str],
        actor: &str,
        dry_run: bool,
    ) -> Result<Outcome<PurgedTenant>> {
        commands::purge_tenant(self, tenant, texts, |agent| agent.with_actor(actor), dry_run)
    }

    /// Makes a directory an agent's memory. Only the agent's settings file is written.
    pub fn adopt(&self, agent: &AgentName, adoption: &Adoption) -> Result<Outcome<Adopted>> {
        adopt::adopt(self, agent, adoption)
    }

    /// Switches recall by meaning on for every agent, and returns the setting's value. `model` is
    /// a folder, or a name to download from `endpoint` or else from Hugging Face. Recall itself never
    /// uses the network.
    #[cfg(feature = "semantic")]
    pub fn switch_semantic_on(
        &mut self,
        model: &str,
        endpoint: Option<&str>,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<String> {
        crate::semantic::switch_semantic_on(self, model, endpoint, progress)
    }

    /// Does as [`Self::switch_semantic_on`], with a hub that may have a token and a cache.
    #[cfg(feature = "semantic")]
    pub fn switch_semantic_on_from(
        &mut self,
        model: &str,
        hub: crate::config::Hub,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<String> {
        crate::semantic::switch_semantic_on_from(self, model, hub, progress)
    }

    /// Switches recall by meaning off. A downloaded model stays.
    #[cfg(feature = "semantic")]
    pub fn switch_semantic_off(&mut self) -> Result<()> {
        crate::semantic::switch_semantic_off(self)
    }

    /// Edits a host's settings, keeping all else in them. If one file cannot be edited, none is.
    /// Taking a connection away leaves the agent, and its entry in `projects.yaml`.
    pub fn connect(&self, connection: &Connection) -> Result<Outcome<Connected>> {
        hosts::connect(self, connection)
    }

    /// Returns the hosts that use this store in a directory, and when each of their hooks last ran.
    pub fn connected_hosts(&self, directory: &Path) -> Result<Vec<HostStatus>> {
        hosts::connected_hosts(self, directory)
    }
}
