//! Managing a directory in place, so that the program that made it keeps reading it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::agent::Agent;
use crate::config::{Cap, Caps};
use crate::consolidate::{self, Step};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot::{self, FileSet, LeftOut};
use crate::store::layout::{ARCHIVE, CONVERSATIONS, INDEX_TOPIC};
use crate::store::{AgentName, OWN_FOLDER, Root, as_text, platform};

/// A directory to adopt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Adoption {
    /// The directory.
    pub path: PathBuf,
    /// Whether to raise the agent's caps until all that is there fits.
    pub fit_caps: bool,
    /// Whether to change not even the agent's settings.
    pub dry_run: bool,
}

/// What was adopted, and what lies ahead of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Adopted {
    /// The agent.
    pub agent: AgentName,
    /// Its directory.
    pub path: PathBuf,
    /// How many topics are there.
    pub topics: usize,
    /// How many facts.
    pub facts: usize,
    /// Their size.
    pub bytes: u64,
    /// The caps that now apply.
    pub caps: Caps,
    /// Caps under which nothing would be archived for its size, if these are not.
    pub fitting_caps: Option<Caps>,
    /// The topics of which a write or a consolidation would archive a part.
    pub would_archive: Vec<String>,
    /// All that the next consolidation would do.
    pub would_apply: Vec<Step>,
}

impl Adoption {
    /// Returns the adoption of a directory under the agent's present caps.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), fit_caps: false, dry_run: false }
    }
}

pub(crate) fn adopt(
    root: &Root,
    agent_name: &AgentName,
    adoption: &Adoption,
) -> Result<Outcome<Adopted>> {
    let given = &adoption.path;
    let path = given.canonicalize().map_err(|cause| Error::io("open", given.display(), &cause))?;
    if !path.is_dir() {
        return Err(Error::usage(
            format!("{} is not a directory", given.display()),
            "`mem import` reads single files",
        ));
    }
    let own = Agent::open(root, agent_name)?;
    refuse_overlap(root, agent_name, &path)?;
    refuse_second_home(&own, &path)?;

    let mut agent = own.looking_at(&path);
    let present = agent.settings.caps;
    let measured = snapshot::read(&agent, |snapshot| {
        let live = snapshot.live()?;
        snapshot.warn_of_instructions()?;
        Ok((
            live.topics().count(),
            live.fact_count(),
            live.bytes(),
            fitting(present, live),
            live.left_out.clone(),
        ))
    });
    let Outcome { value: (topics, facts, bytes, mut fitting_caps, left_out), warnings, .. } =
        measured?;
    let fitted = fitting_caps.take_if(|_| adoption.fit_caps);
    agent.settings.caps = fitted.unwrap_or(present);
    let mut ahead = consolidate::rehearse_consolidation(&agent)?;
    ahead.warnings.retain(|warning| {
        ![WarningKind::Model, WarningKind::SoftCap, WarningKind::HardCap].contains(&warning.kind)
    });
    for warning in
        ahead.warnings.iter_mut().filter(|warning| warning.kind == WarningKind::IndexLines)
    {
        warning.message.insert_str(0, "after the next change, ");
    }
    ahead.warnings.extend(reserved_folders(&path).into_iter().chain(no_memory(&path, &left_out)));
    ahead
        .warnings
        .extend(warnings.into_iter().filter(|warning| warning.kind == WarningKind::Instructions));

    if !adoption.dry_run {
        let spelled = serde_json::Value::from(as_text(&path)?).to_string();
        let caps = fitted.map(render);
        let settings = [("path", spelled.as_str())]
            .into_iter()
            .chain(caps.as_deref().map(|caps| ("caps", caps)));
        root.set_for(agent_name, &settings.collect::<Vec<_>>())?;
        // An empty folder would be taken for one whose disk is unmounted.
        if path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let own = path.join(OWN_FOLDER);
            platform::create_ambient_folder(&own)
                .map_err(|cause| Error::io("create", own.display(), &cause))?;
        }
        root.note_path(agent_name, &path);
    }
    let archiving =
        ahead.value.applied.iter().filter(|step| ["cap", "series", "expired"].contains(&step.op));
    let mut would_archive: Vec<String> = archiving.filter_map(|step| step.topic.clone()).collect();
    would_archive.extend(
        ahead
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::IndexLines)
            .then(|| INDEX_TOPIC.to_owned()),
    );
    would_archive.sort();
    would_archive.dedup();
    let (agent_name, caps) = (agent_name.clone(), agent.settings.caps);
    Ok(ahead.map(|ahead| Adopted {
        agent: agent_name,
        path,
        topics,
        facts,
        bytes,
        caps,
        fitting_caps,
        would_archive,
        would_apply: ahead.applied,
    }))
}

/// Refuses a directory through which this agent would see another, or the settings.
fn refuse_overlap(root: &Root, agent_name: &AgentName, path: &Path) -> Result<()> {
    let others = root.agents_elsewhere()?.into_iter().filter(|(other, _)| other != agent_name);
    let others = others.map(|(other, path)| (format!("the directory of {other}"), path));
    let mut taken = others.chain([("mem's own store".to_owned(), root.real_path())]);
    match taken.find(|(_, other)| path.starts_with(other) || other.starts_with(path)) {
        Some((what, _)) => Err(Error::new(
            ErrorKind::Conflict,
            format!("{} overlaps {what}", path.display()),
            "choose a directory of its own, or copy its facts with `mem import`",
        )),
        None => Ok(()),
    }
}

/// Refuses to turn an agent away from a memory that it has.
fn refuse_second_home(agent: &Agent, path: &Path) -> Result<()> {
    let has_memory = || {
        let looked = snapshot::read(agent, |snapshot| {
            let live = snapshot.live()?;
            Ok(live.topics().next().is_some()
                || !live.skipped.is_empty()
                || [ARCHIVE, CONVERSATIONS].iter().any(|folder| snapshot.view.exists(folder)))
        });
        looked.map(|outcome| outcome.value)
    };
    match agent.name() {
        Some(agent_name)
            if agent.path().canonicalize().ok().as_deref() != Some(path)
                && agent.path().read_dir().is_ok_and(|mut entries| entries.next().is_some())
                && has_memory()? =>
        {
            Err(Error::new(
                ErrorKind::Conflict,
                format!("{agent_name} has a memory already, in {}", agent.path().display()),
                "name a new agent with -a, or copy the facts to this one with `mem import`",
            ))
        }
        _ => Ok(()),
    }
}

/// Returns caps that leave a quarter more room than is used, if the present ones are exceeded.
fn fitting(caps: Caps, live: &FileSet) -> Option<Caps> {
    let roomy = |used: u64| (used + used / 4).next_power_of_two();
    let fit = |cap: Cap, used: u64| match used > cap.soft {
        true => Cap { soft: roomy(used), hard: cap.hard.max(2 * roomy(used)) },
        false => cap,
    };
    let largest = live.topics().map(|file| file.info.bytes).max().unwrap_or(0);
    let pinned =
        if live.pinned_bytes() > caps.pinned { roomy(live.pinned_bytes()) } else { caps.pinned };
    let fitted = Caps {
        topic: fit(caps.topic, largest),
        agent: fit(caps.agent, live.bytes()),
        pinned,
        ..caps
    };
    (render(fitted) != render(caps)).then_some(fitted)
}

fn render(caps: Caps) -> String {
    let size = |bytes: u64| {
        if bytes.is_multiple_of(1024) { format!("{}KiB", bytes / 1024) } else { bytes.to_string() }
    };
    let [topic, agent] = [caps.topic, caps.agent]
        .map(|cap| format!("{{soft: {}, hard: {}}}", size(cap.soft), size(cap.hard)));
    let [fact, pinned, state] = [caps.fact, caps.pinned, caps.state].map(size);
    format!("{{topic: {topic}, agent: {agent}, fact: {fact}, pinned: {pinned}, state: {state}}}")
}

fn reserved_folders(path: &Path) -> Vec<Warning> {
    let meanings = [
        (ARCHIVE, "counts as the archive, which only `mem recall --archived` searches"),
        (CONVERSATIONS, "is where mem keeps transcripts, so its files are no topics"),
    ];
    let is_new = !path.join(OWN_FOLDER).exists();
    let found = meanings.into_iter().filter(|(folder, _)| is_new && path.join(folder).is_dir());
    found
        .map(|(folder, meaning)| {
            Warning::new(
                WarningKind::ReservedFolder,
                format!("{folder}/ {meaning}; rename it if that is not meant"),
            )
        })
        .collect()
}

/// Warns of what shows that a folder holds more than memory, since caps apply to every Markdown file.
fn no_memory(path: &Path, left_out: &[(String, LeftOut)]) -> Option<Warning> {
    let names =
        ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "SOUL.md", "TOOLS.md", "README.md", "node_modules"];
    let is_topic =
        |name: &&str| path.join(name).exists() && left_out.iter().all(|(own, _)| own != name);
    let found: Vec<&str> = names.into_iter().filter(is_topic).collect();
    let message = format!(
        "this folder also has {}, whose Markdown would be capped and archived like any topic; adopt only the folder of notes, or use `mem import`",
        found.join(", ")
    );
    (!found.is_empty()).then(|| Warning::new(WarningKind::NotMemory, message))
}
