//! The settings as a file spells them, and how they override the settings so far.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use super::file::SettingsFile;
use super::model::RawModel;
use super::values::{Count, Days, Path, Paths, Remote, Size, Switch, Text, Texts};
use super::{Cap, Caps, RemoteSetting, Retention, Settings, check_format};
use crate::error::{Error, ErrorKind, Result};
use crate::text::names;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "`key: value` pairs")]
struct RawSettings {
    /// [`RawSettings::read`] has checked it already.
    #[serde(rename = "format")]
    _format: Option<Count>,
    default_agent: Option<Text>,
    caps: Option<RawCaps>,
    retention: RawRetention,
    guard: Option<RawGuard>,
    accepted: Option<Texts>,
    #[serde(deserialize_with = "present")]
    model: Option<Option<RawModel>>,
    #[serde(deserialize_with = "present")]
    semantic: Option<Option<RawSemantic>>,
    #[serde(deserialize_with = "present")]
    remote: Option<Option<Remote>>,
    sync: Option<RawSync>,
    review: Option<Text>,
    path: Option<Path>,
    sources: Option<Paths>,
    #[serde(deserialize_with = "present")]
    reads: Option<Option<Texts>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`key: value` pairs, such as {fact: 4KiB}")]
struct RawCaps {
    topic: Option<RawCap>,
    agent: Option<RawCap>,
    fact: Option<Size>,
    pinned: Option<Size>,
    state: Option<Size>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`key: value` pairs, with the keys soft, hard")]
struct RawCap {
    soft: Option<Size>,
    hard: Option<Size>,
}

/// `null` is refused here, since whoever writes it means no limit and must not get the default.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = "`key: value` pairs, such as {transcripts: forever, history: 90d}")]
struct RawRetention {
    #[serde(deserialize_with = "present")]
    transcripts: Option<Days>,
    #[serde(deserialize_with = "present")]
    history: Option<Days>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`key: value` pairs, such as {allow_kinds: [phone]}")]
struct RawGuard {
    allow_kinds: Option<Texts>,
    allow: Option<Texts>,
    deny: Option<Texts>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "{model: NAME}")]
struct RawSemantic {
    model: Option<Path>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "{conversations: true} or {conversations: false}")]
struct RawSync {
    conversations: Option<Switch>,
}

/// Passes `null` on to `T`, where a plain `Option` would take it for an absent key.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

impl RawSettings {
    fn read(file: &SettingsFile) -> Result<Self> {
        // The format comes first: a newer store may well have keys that are unknown here.
        if let Ok(Count(format)) = Count::deserialize(&file.value["format"]) {
            check_format(format as u64, &file.place_of("format"))?;
        }
        file.read()
    }
}

impl Settings {
    /// Reads `mem.yaml`.
    pub fn of_store(file: &SettingsFile) -> Result<Self> {
        let raw = RawSettings::read(file)?;
        if raw.path.is_some() || raw.sources.is_some() {
            let message = "`path` and `sources` cannot be set for all agents";
            let hint = "move them to the agent's own file, <tenant>/<agent>.yaml";
            return Err(Error::new(ErrorKind::Settings, message, hint).at(file.path.display()));
        }
        Self::default().apply(raw, file, true)
    }

    /// Returns these settings with those of an agent's own file applied.
    pub fn overridden_by(&self, file: &SettingsFile) -> Result<Self> {
        let raw = RawSettings::read(file)?;
        if raw.default_agent.is_some() {
            let (message, hint) = ("an agent cannot set `default_agent`", "move it to mem.yaml");
            return Err(Error::new(ErrorKind::Settings, message, hint).at(file.path.display()));
        }
        self.clone().apply(raw, file, false)
    }

    /// Returns the `path` of an agent's file, whatever else is wrong with that.
    pub(crate) fn path_in(file: &SettingsFile) -> Option<PathBuf> {
        Path::deserialize(&file.value["path"]).ok().map(|path| file.resolve(&path.0))
    }

    fn apply(mut self, raw: RawSettings, file: &SettingsFile, is_shared: bool) -> Result<Self> {
        self.default_agent = raw.default_agent.map(|name| name.0).or(self.default_agent);
        if let Some(caps) = raw.caps {
            self.caps = Caps {
                topic: self.caps.topic.with(caps.topic, file, "caps.topic")?,
                agent: self.caps.agent.with(caps.agent, file, "caps.agent")?,
                fact: caps.fact.map_or(self.caps.fact, |size| size.0),
                pinned: caps.pinned.map_or(self.caps.pinned, |size| size.0),
                state: caps.state.map_or(self.caps.state, |size| size.0),
            };
        }
        self.retention = Retention {
            transcripts: raw
                .retention
                .transcripts
                .map_or(self.retention.transcripts, |days| days.0),
            history: raw.retention.history.map_or(self.retention.history, |days| days.0),
        };
        self.guard.accepted.extend(raw.accepted.into_iter().flat_map(|list| list.0));
        if let Some(guard) = raw.guard {
            self.guard.allow_kinds =
                guard.allow_kinds.map_or(self.guard.allow_kinds, |list| list.0);
            self.guard.allow = guard.allow.map_or(self.guard.allow, |list| list.0);
            // An agent's list adds to the store's, so that it cannot accept what the store refuses.
            self.guard.deny.extend(guard.deny.into_iter().flat_map(|list| list.0));
        }
        if let Some(model) = raw.model {
            self.model = model.map(|model| model.resolve(file)).transpose()?;
        }
        if let Some(semantic) = raw.semantic {
            self.semantic = semantic.map(|semantic| semantic.resolve(file)).transpose()?;
        }
        if let Some(remote) = raw.remote {
            let folder = file.resolve("");
            self.remote = remote.map(|Remote(url)| RemoteSetting { url, folder, is_shared });
            self.has_own_remote = !is_shared;
        }
        if let Some(RawSync { conversations: Some(switch) }) = raw.sync {
            self.syncs_conversations = switch.0;
        }
        self.reviews_all = match raw.review.map(|it| it.0.to_lowercase()).as_deref() {
            None => self.reviews_all,
            Some(which @ ("pinned" | "all")) => which == "all",
            Some(_) => return Err(file.invalid("review", "`pinned` or `all`")),
        };
        if let Some(reads) = raw.reads {
            self.reads = reads.map(|list| list.0).unwrap_or_default();
            if self.reads.iter().any(|name| names::unfit_for_a_file(name).is_some()) {
                let expected = "names of agents without their tenant, such as [shared]";
                return Err(file.invalid("reads", expected));
            }
        }
        self.path = raw.path.map(|path| file.resolve(&path.0)).or(self.path);
        if let Some(Paths(sources)) = raw.sources {
            self.sources = sources.iter().map(|path| file.resolve(path)).collect();
        }
        Ok(self)
    }
}

impl RawSemantic {
    /// Returns the model's name on the hub, or the path of its folder.
    fn resolve(self, file: &SettingsFile) -> Result<String> {
        let Path(name) = self.model.ok_or_else(|| file.invalid("semantic", "{model: NAME}"))?;
        let path = file.resolve(&name);
        let is_folder = name.starts_with(['.', '~']) || path.is_dir();
        Ok(if is_folder { path.to_string_lossy().into_owned() } else { name })
    }
}

impl Cap {
    /// Applies the limits that are given. One given alone moves the other where they would cross.
    fn with(self, raw: Option<RawCap>, file: &SettingsFile, key: &str) -> Result<Self> {
        let Some(raw) = raw else { return Ok(self) };
        Ok(match (raw.soft.map(|size| size.0), raw.hard.map(|size| size.0)) {
            (Some(soft), Some(hard)) if soft > hard => {
                return Err(file.invalid(key, "a soft cap no larger than the hard cap"));
            }
            (Some(soft), None) if soft > self.hard => Self { soft, hard: soft.saturating_mul(2) },
            (None, Some(hard)) if hard < self.soft => Self { soft: hard / 2, hard },
            (soft, hard) => {
                Self { soft: soft.unwrap_or(self.soft), hard: hard.unwrap_or(self.hard) }
            }
        })
    }
}
