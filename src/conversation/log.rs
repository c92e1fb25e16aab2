//! Adding turns to transcripts. The cost does not depend on how many there are already.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use chrono::{DateTime, Datelike, Utc};
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::place::{self, Conversation};
use super::plain::{self, LfFile};
use super::retention;
use super::transcript::{self};
use crate::agent::Agent;
use crate::agent::input::{far_off, refuse_excess};
use crate::durable;
use crate::error::{Error, Outcome, Result};
use crate::guard;
use crate::snapshot::StoredTurn;
use crate::store::layout::TRANSCRIPT;
use crate::store::{Commit, Committed, Folder};
use crate::text::dates::local_day;

pub(crate) const LONGEST_TURN: u64 = 1 << 20;
const LONGEST_ROLE: u64 = 200;

/// A turn to log.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Utterance {
    /// The conversation's id: any text.
    pub conversation: String,
    /// Who said it.
    pub role: String,
    /// What was said.
    pub text: String,
    /// When; now if not given. A turn that is given again with the same time is stored once.
    pub at: Option<DateTime<Utc>>,
}

/// The result of logging.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Logged {
    /// How many turns were stored.
    pub logged: usize,
    /// How many were there already.
    pub duplicates: usize,
    /// How many suspect values were redacted.
    pub redacted: usize,
    /// The id of each turn, in order.
    pub ids: Vec<String>,
}

impl Utterance {
    /// Returns a turn that is said now.
    pub fn new(
        conversation: impl Into<String>,
        role: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self { conversation: conversation.into(), role: role.into(), text: text.into(), at: None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        place::check_id(&self.conversation)?;
        if self.text.trim().is_empty() || self.role.trim().is_empty() {
            return Err(Error::usage(
                "the turn's text or role is empty",
                "give both, as in: mem log \"Hello\" -c chat-1 --role user",
            ));
        }
        if self.at.is_some_and(|at| !(1..=9999).contains(&at.year())) {
            return Err(Error::usage(
                "the turn's time is out of range",
                "give a year from 1 to 9999",
            ));
        }
        refuse_excess(
            "role",
            self.role.len(),
            LONGEST_ROLE,
            "give a name, or a word such as user",
        )?;
        refuse_excess("turn", self.text.len(), LONGEST_TURN, "split it, or log where it is kept")
    }
}

pub(crate) fn log(agent: &Agent, turns: &[Utterance]) -> Result<Outcome<Logged>> {
    log_with(agent, turns, true)
}

/// Without `syncs`, a single turn is left to the system to write, and a power cut may take it.
pub(crate) fn log_with(agent: &Agent, turns: &[Utterance], syncs: bool) -> Result<Outcome<Logged>> {
    agent.writable_name()?;
    turns
        .iter()
        .zip(0..)
        .try_for_each(|(turn, item)| turn.check().map_err(|error| error.about_item(item)))?;
    let mut outcome = Outcome::new(Logged::default(), Vec::new());
    if turns.is_empty() {
        return Ok(outcome);
    }
    let work = |folder: &Folder| {
        let days = sort_into_days(agent, folder, turns, &mut outcome.value)?;
        let mut days = days.into_iter().filter(|(_, day)| !day.lines.is_empty());
        // One line is whole or torn, and a torn line is no turn, so it needs no commit record.
        if outcome.value.logged <= 1 {
            days.try_for_each(|(path, day)| {
                append(folder, &path, &day.lines, syncs)
                    .map_err(|cause| folder.error("write", &path, &cause))
            })?;
        } else {
            let mut commit = Commit::default();
            days.for_each(|(path, day)| commit.append(&path, day.lines));
            if let Committed::Unfinished(warning) = commit.run(folder)? {
                outcome.warnings.push(warning);
            }
        }
        outcome.warnings.extend(agent.warnings_of(folder));
        Ok(())
    };
    if turns.len() == 1 { agent.with_append_lock(work) } else { agent.with_write_lock(work) }?;
    outcome.warnings.extend(retention::warning_for(agent, turns.iter().filter_map(|turn| turn.at)));
    outcome.warnings.extend(
        turns.iter().find_map(|turn| far_off(agent, "the turn's time", local_day(turn.at?), 1)),
    );
    Ok(outcome)
}

fn sort_into_days(
    agent: &Agent,
    folder: &Folder,
    turns: &[Utterance],
    logged: &mut Logged,
) -> Result<BTreeMap<String, DayFile>> {
    let now = agent.clock().now();
    let mut conversations: HashMap<&str, Conversation> = HashMap::default();
    let mut days: BTreeMap<String, DayFile> = BTreeMap::new();
    for turn in turns {
        if !conversations.contains_key(turn.conversation.as_str()) {
            conversations.insert(
                &turn.conversation,
                Conversation::locate(&agent.guard, Some(folder), &turn.conversation, true)?,
            );
        }
        let (conversation, at) =
            (&conversations[turn.conversation.as_str()], turn.at.unwrap_or(now));
        let path = format!("{}/{}{TRANSCRIPT}", conversation.folder(), at.date_naive());
        let day = match days.entry(path.clone()) {
            Entry::Occupied(day) => day.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(DayFile::open(folder, &path)?),
        };
        let [role, text] = [turn.role.trim(), &turn.text].map(|part| {
            let findings = agent.guard.scan(part);
            logged.redacted += findings.len();
            guard::redact(part, &findings)
        });
        // With no time given, the same words twice are two turns, told apart by their place.
        let place = if turn.at.is_some() { 0 } else { 1 + day.length + day.lines.len() as u64 };
        let id = transcript::id_of(conversation, at, place, &role, &text);
        logged.ids.push(id.clone());
        if turn.at.is_some() && day.holds(folder, &path, &id, at)? {
            logged.duplicates += 1;
            continue;
        }
        logged.logged += 1;
        let latest = day.latest.filter(|latest| *latest > at);
        day.latest = latest.or(Some(at));
        let line = StoredTurn {
            id: (&id).into(),
            at: Some(at),
            role: role.into(),
            text: text.into(),
            conversation: conversation.label.clone(),
            latest,
        };
        day.lines.extend([&serde_json::to_string(&line).unwrap_or_default(), "\n"]);
        day.ids.insert(id);
    }
    Ok(days)
}

/// One transcript file, and the lines that are to be added to it.
#[derive(Default)]
struct DayFile {
    length: u64,
    /// The latest time in the file as it was, if that is still to be searched for repeats.
    unread: Option<DateTime<Utc>>,
    latest: Option<DateTime<Utc>>,
    ids: HashSet<String>,
    lines: String,
}

impl DayFile {
    fn open(folder: &Folder, path: &str) -> Result<Self> {
        let Some((mut file, _)) = folder.open_to_read(path)? else {
            return Ok(Self::default());
        };
        let failed = |cause: io::Error| folder.error("read", path, &cause);
        // No line can be appended to a file in another form.
        if let Some((lines, _)) = plain::converted(&mut file).map_err(failed)? {
            let saved = folder.replace_durably(path, Some(lines.as_bytes()));
            saved.map_err(|cause| folder.error("write", path, &cause))?;
            return Self::open(folder, path);
        }
        let mut file = LfFile::lines(file);
        let length = file.seek(SeekFrom::End(0)).map_err(failed)?;
        let last = transcript::last_lines(&mut file, length, 1).map_err(failed)?;
        let last = last.first().and_then(|line| StoredTurn::parse(line));
        let latest = last.as_ref().and_then(|line| line.latest.max(line.at));
        Ok(Self {
            length,
            unread: last.map(|_| latest.unwrap_or(DateTime::<Utc>::MAX_UTC)),
            latest,
            ..Self::default()
        })
    }

    /// Tells whether a turn is there already. One that is later than all in the file cannot be.
    fn holds(&mut self, folder: &Folder, path: &str, id: &str, at: DateTime<Utc>) -> Result<bool> {
        if self.unread.take_if(|latest| at <= *latest).is_some()
            && let Some((file, _)) = folder.open_to_read(path)?
        {
            for line in BufReader::new(LfFile::lines(file)).split(b'\n') {
                let line = line.map_err(|cause| folder.error("read", path, &cause))?;
                self.ids.extend(StoredTurn::parse(&line).map(|line| line.id.into_owned()));
            }
        }
        Ok(self.ids.contains(id))
    }
}

fn append(folder: &Folder, path: &str, line: &str, syncs: bool) -> io::Result<()> {
    let (mut file, is_new) = folder.open_to_write(path)?;
    let length = file.seek(SeekFrom::End(0))?;
    let mut last = [b'\n'];
    if length > 0 {
        file.seek(SeekFrom::End(-1))?;
        io::Read::read_exact(&mut file, &mut last)?;
    }
    // A torn last line must not take the new one down with it.
    let line = if last == *b"\n" { line.to_owned() } else { format!("\n{line}") };
    let written = file
        .write_all(line.as_bytes())
        .and_then(|()| if syncs { durable::sync_data(&file) } else { Ok(()) });
    written.inspect_err(|_| _ = file.set_len(length))?;
    if is_new { folder.sync_folder_of(path) } else { Ok(()) }
}
