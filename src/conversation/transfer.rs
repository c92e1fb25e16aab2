//! Turns and states in bulk, on their way in from elsewhere or out to it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use foldhash::HashMap;

use super::Utterance;
use super::place::{self, Conversation};
use super::state::{self, State, Stored};
use super::transcript::{self, Line, Reader, Turn};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::guard::{self, Kind};
use crate::memory::layout::{CONVERSATIONS, STATE, TRANSCRIPT};
use crate::memory::removals::{Key, Removals};
use crate::memory::{Fate, Memory, PURGED, REMOVED, Screen, Snapshot, Transaction};
use crate::text::encoding::readable;
use crate::text::{json, lines};

/// A turn from elsewhere.
pub(crate) struct ArrivingTurn {
    /// The caller's number for it.
    pub record: usize,
    pub conversation: String,
    pub role: String,
    pub text: String,
    pub at: DateTime<Utc>,
    /// The id that it had with mem before. Turns that have one may repeat each other.
    pub id: Option<String>,
    /// Tells it from others with the same words, if its time is only borrowed; otherwise zero.
    pub place: usize,
}

/// A conversation's state, from elsewhere or for it.
pub(crate) struct MovingState {
    pub conversation: String,
    pub text: String,
    pub updated: Option<DateTime<Utc>>,
    /// The id of the last turn that it takes in.
    pub after: Option<String>,
}

impl ArrivingTurn {
    pub fn new(conversation: &str, role: &str, text: &str, at: DateTime<Utc>) -> Self {
        let [conversation, role, text] = [conversation, role, text].map(str::to_owned);
        Self { record: 0, conversation, role, text, at, id: None, place: 0 }
    }

    /// Redacts the turn, and returns the kind of what it held. Fails if `log` would refuse it.
    pub fn fit(&mut self, memory: &Memory) -> Result<Option<Kind>> {
        // A turn that was typed into a transcript need not have a role.
        let role = if self.role.trim().is_empty() { "unknown" } else { &self.role };
        let mut turn = Utterance::new(&self.conversation, role, &self.text);
        turn.at = Some(self.at);
        turn.check()?;
        self.role = self.role.trim().to_owned();
        self.id.take_if(|id| !is_id(memory, id));
        let kinds = [&mut self.role, &mut self.text].map(|part| {
            let findings = memory.guard.scan(part);
            *part = guard::redact(part, &findings);
            Some(findings.first()?.kind)
        });
        Ok(kinds.into_iter().flatten().next())
    }
}

impl MovingState {
    /// Reads the text of a state's file.
    pub fn of_file(conversation: &str, file: &str) -> Self {
        Self::of(conversation.to_owned(), Stored::parse(file))
    }

    fn of(conversation: String, stored: Stored) -> Self {
        let after = stored.last_turn().map(str::to_owned);
        Self { conversation, text: stored.state.text, updated: stored.state.updated, after }
    }

    /// Redacts the state, and returns the kind of what it held. Fails if it cannot be stored.
    pub fn fit(&mut self, memory: &Memory) -> Result<Option<Kind>> {
        place::check_id(&self.conversation)?;
        let text = lines::with_ending(&self.text, "\n");
        if text.trim().is_empty() || text.contains('\0') {
            return Err(Error::usage("the state is empty or holds a zero byte", "give it as text"));
        }
        self.after.take_if(|id| !is_id(memory, id));
        let findings = memory.guard.scan(text.trim());
        // The gate reads it as Markdown, in which a heading can give a value away.
        let document = Document::parse(guard::redact(text.trim(), &findings));
        let under_headings = Screen::new(&memory.guard).findings("", &document);
        self.text = guard::redact(document.source(), &under_headings);
        Ok(findings.iter().chain(&under_headings).map(|finding| finding.kind).next())
    }
}

fn is_id(memory: &Memory, id: &str) -> bool {
    (1..=64).contains(&id.len())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        && !id.contains("--")
        && memory.guard.scan(id).is_empty()
}

impl Transaction<'_> {
    /// Adds the turns that the transcripts lack and no purge rules out. With `is_real`, a key for aliases may be made.
    pub(crate) fn take_turns(
        &mut self,
        turns: &[ArrivingTurn],
        removals: &Removals,
        is_real: bool,
    ) -> Result<Vec<(usize, Fate)>> {
        let mut by_id: BTreeMap<&str, BTreeMap<_, Vec<&ArrivingTurn>>> = BTreeMap::new();
        for turn in turns {
            let days = by_id.entry(&turn.conversation).or_default();
            days.entry(turn.at.date_naive()).or_default().push(turn);
        }
        // An id and its alias lead to one file, which must be changed once.
        let mut files: BTreeMap<String, (Conversation, Vec<&ArrivingTurn>)> = BTreeMap::new();
        for (id, days) in by_id {
            let conversation = self.conversation(id, is_real)?;
            for (day, turns) in days {
                let path = format!("{}/{day}{TRANSCRIPT}", conversation.folder());
                files
                    .entry(path)
                    .or_insert_with(|| (conversation.clone(), Vec::new()))
                    .1
                    .extend(turns);
            }
        }
        let mut fates = Vec::new();
        for (path, (conversation, turns)) in files {
            self.take_day((&path, &conversation), &turns, removals, &mut fates)?;
        }
        Ok(fates)
    }

    fn take_day(
        &mut self,
        (path, conversation): (&str, &Conversation),
        turns: &[&ArrivingTurn],
        removals: &Removals,
        fates: &mut Vec<(usize, Fate)>,
    ) -> Result<()> {
        let before = self.snapshot.view.read_text(path)?;
        let (mut held, mut latest) = (HashMap::<String, usize>::default(), None);
        let converted = before.as_ref().and_then(|file| json::as_lines(&file.bytes()));
        let text = converted.as_ref().or(before.as_ref().map(|file| &file.text));
        for line in lines::split(text.map_or("", String::as_str)).map(readable) {
            if let Some(line) = Line::parse(line.as_bytes()) {
                latest = latest.max(line.at);
                let id = match line.id.is_empty() {
                    true => line.into_turn(self.snapshot, path).id,
                    false => line.id.into_owned(),
                };
                *held.entry(id).or_default() += 1;
            }
        }
        let mut coming = Vec::new();
        for ArrivingTurn { record, role, text, at, id, place, .. } in turns {
            let keeps_repeats = id.is_some();
            let id = (id.clone())
                .unwrap_or_else(|| transcript::id_of(conversation, *at, *place as u64, role, text));
            let count = held.entry(id.clone()).or_default();
            let is_repeat = *count > 0;
            *count = if keeps_repeats { count.saturating_sub(1) } else { 1 };
            if is_repeat {
                fates.push((*record, Fate::Duplicate("already in the transcript")));
                continue;
            }
            if is_purged(removals, conversation, [role, text], Some(*at)) {
                fates.push((*record, PURGED));
                continue;
            }
            let line = Line {
                id: (&id).into(),
                at: Some(*at),
                role: role.into(),
                text: text.into(),
                conversation: conversation.label.clone(),
                latest: latest.filter(|latest| latest > at),
            };
            let line = serde_json::to_string(&line).unwrap_or_default() + "\n";
            latest = latest.max(Some(*at));
            coming.push((id, line));
            fates.push((*record, Fate::Added(None)));
        }
        self.add_turns(path, before, coming)
    }

    /// Sets a state, unless the conversation has one that may be newer.
    pub(crate) fn take_state(
        &mut self,
        state: &MovingState,
        removals: &Removals,
        is_real: bool,
    ) -> Result<Fate> {
        let conversation = self.conversation(&state.conversation, is_real)?;
        let (own, now) =
            (Stored::of(self.snapshot, &conversation)?.state, self.snapshot.memory.clock().now());
        let page = self.page(&conversation.state_path())?;
        let cleared = removals.times(Key::of_state(&page.path));
        if own.text == state.text {
            return Ok(Fate::Duplicate("already the conversation's state"));
        } else if is_purged(removals, &conversation, [&state.text], state.updated) {
            return Ok(PURGED);
        } else if cleared.is_removed()
            && state.updated.is_none_or(|at| at.timestamp_millis() <= cleared.left())
        {
            return Ok(REMOVED);
        } else if page.is_changed() || (!own.text.is_empty() && own.updated >= state.updated) {
            return Ok(Fate::Skipped("the conversation has a state that may be newer; that stays"));
        }
        let new = State::new(state.text.clone(), None);
        page.set_text(state::spell(&new, state.updated.unwrap_or(now), state.after.as_deref()));
        Ok(Fate::Added((!own.text.is_empty()).then_some("replaces an older state")))
    }

    fn conversation(&self, id: &str, is_real: bool) -> Result<Conversation> {
        Conversation::locate(&self.snapshot.memory.guard, self.snapshot.view.folder(), id, is_real)
    }
}

/// Tells whether what was said in a conversation `at` some time falls under a purge since.
fn is_purged<const N: usize>(
    removals: &Removals,
    conversation: &Conversation,
    said: [&String; N],
    at: Option<DateTime<Utc>>,
) -> bool {
    let parts = said.into_iter().chain([&conversation.name]).chain(&conversation.label);
    let mut purges = parts.flat_map(|part| removals.purged_in(part));
    purges.any(|(_, time)| at.is_none_or(|at| at.timestamp_millis() <= time))
}

/// Returns every turn, conversation by conversation and in the order of the files, and every state.
pub(crate) fn everything(snapshot: &Snapshot<'_>) -> Result<(Vec<Turn>, Vec<MovingState>)> {
    let (mut turns, mut ids) = (Vec::<Turn>::new(), HashMap::default());
    for file in place::transcripts(snapshot, None)? {
        let path = &file.path;
        let visit = |_, bytes: &[u8]| {
            match Line::parse(bytes) {
                Some(line) => turns.push(line.into_turn(snapshot, path)),
                None if bytes.trim_ascii().is_empty() => {}
                None => snapshot.warn_of_skipped(&Error::new(
                    ErrorKind::Damaged,
                    format!("{path}: a line is not a turn"),
                    "`mem check` locates it",
                )),
            }
            true
        };
        if let Err(error) =
            Reader::open(snapshot, path).and_then(|mut file| file.each_line(0, visit))
        {
            snapshot.warn_of_skipped(&error);
        }
        // Only the turns know the id of a conversation whose folder has an alias.
        ids.extend(
            turns.last().map(|turn| (place::name_in(path).to_owned(), turn.conversation.clone())),
        );
    }
    let mut states = Vec::new();
    for file in snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files {
        let name = place::name_in(&file.path);
        match Stored::read(snapshot, &file.path) {
            _ if file.path != format!("{CONVERSATIONS}/{name}/{STATE}") => {}
            Ok(stored) if stored.state.text.is_empty() => {}
            Ok(stored) => {
                let id = ids.get(name).cloned().unwrap_or_else(|| snapshot.memory.redact(name));
                states.push(MovingState::of(id, stored));
            }
            Err(error) => snapshot.warn_of_skipped(&error),
        }
    }
    Ok((turns, states))
}
