//! A walk through a YAML settings file whose errors name the file, line and key.
//!
//! Errors never quote a value, because `guard.allow` holds values that look like secrets.

use std::path::{Path, PathBuf};

use serde_yaml::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::text::{encoding, lines, names, yaml};

/// A parsed settings file.
pub struct SettingsFile {
    path: PathBuf,
    text: String,
    value: Value,
}

/// One value in a settings file, and the keys that lead to it.
pub(super) struct Node<'a> {
    file: &'a SettingsFile,
    keys: Vec<&'a str>,
    value: &'a Value,
}

impl SettingsFile {
    /// Parses the bytes of the file at `path`.
    pub fn parse(path: PathBuf, bytes: &[u8]) -> Result<Self> {
        let broken = |line: usize, cause: &str| {
            let message = format!("{}:{line}: {cause}", path.display());
            Error::new(ErrorKind::Settings, message, "mend that line; every setting is optional")
        };
        let (text, _) = encoding::decode(bytes).map_err(|fault| broken(fault.line, fault.cause))?;
        let text = encoding::readable(&text).into_owned();
        let value = yaml::parse(&text).map_err(|fault| match broken(fault.line, &fault.cause) {
            error if fault.is_over_limit => {
                Error::new(ErrorKind::Limit, error.to_string(), "write the settings out plainly")
            }
            error => error,
        })?;
        Ok(Self { path, text, value })
    }

    /// Reads the whole file as a map from paths to names, as `projects.yaml` is.
    pub fn path_map(&self) -> Result<Vec<(PathBuf, String)>> {
        let top = self.top();
        let entry = |key: &str| {
            let node = top.get(key).ok_or_else(|| top.expected("an agent for each directory"))?;
            Ok((self.resolve(key), node.text()?))
        };
        top.own_keys()?.into_iter().map(entry).collect()
    }

    pub(super) fn top(&self) -> Node<'_> {
        Node { file: self, keys: Vec::new(), value: &self.value }
    }

    /// Expands `~`, and takes a relative path from the file's own folder.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.path.parent().unwrap_or(Path::new("")).join(path),
        }
    }

    /// Finds the line of a nested key by looking for each key after the one before it.
    fn place_of(&self, keys: &[&str]) -> String {
        let mut depth = 0;
        let found = lines::split(&self.text).position(|line| {
            let line = line.split('#').next().unwrap_or_default();
            while keys.get(depth).is_some_and(|key| line.contains(&format!("{key}:"))) {
                depth += 1;
            }
            depth == keys.len()
        });
        format!("{}:{}", self.path.display(), found.unwrap_or(0) + 1)
    }
}

impl<'a> Node<'a> {
    /// Returns the value under `key`, unless it is absent or null.
    pub fn get(&self, key: &'a str) -> Option<Node<'a>> {
        self.get_even_if_null(key).filter(|node| !node.value.is_null())
    }

    pub fn get_even_if_null(&self, key: &'a str) -> Option<Node<'a>> {
        let value = self.value.get(key)?;
        Some(Node { file: self.file, keys: [&self.keys[..], &[key]].concat(), value })
    }

    /// Tells whether a key at the top has `null` written after it. With nothing after it, it may
    /// only head lines that are commented out.
    pub fn is_spelled_null(&self) -> bool {
        let opening = format!("{}:", self.keys.concat());
        let rest = lines::split(&self.file.text).find_map(|line| line.strip_prefix(&opening));
        self.value.is_null() && rest.is_none_or(|rest| rest.trim().starts_with(|c| c != '#'))
    }

    /// Tells whether `key` is there, be it null.
    pub fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    /// Refuses any key that is not in `known`, with a suggestion.
    pub fn allow_keys(&self, known: &[&str]) -> Result<()> {
        let own = self.own_keys().map_err(|_| {
            self.expected(&format!("`key: value` pairs, with the keys {}", known.join(", ")))
        })?;
        let Some(key) = own.into_iter().find(|key| !known.contains(key)) else {
            return Ok(());
        };
        let keys = [&self.keys[..], &[key]].concat();
        let hint = match names::nearest(key, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("use one of: {}", known.join(", ")),
        };
        let message =
            format!("{}: unknown setting `{}`", self.file.place_of(&keys), keys.join("."));
        Err(Error::new(ErrorKind::Settings, message, hint))
    }

    /// Returns the items of a list; a single value counts as a list of one.
    pub fn items(&self) -> Vec<Node<'a>> {
        let values =
            self.value.as_sequence().map_or(std::slice::from_ref(self.value), Vec::as_slice);
        values
            .iter()
            .map(|value| Node { file: self.file, keys: self.keys.clone(), value })
            .collect()
    }

    pub fn text(&self) -> Result<String> {
        self.parsed("text", |text| Some(text.to_owned()))
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        self.items().iter().map(Node::text).collect()
    }

    pub fn flag(&self) -> Result<bool> {
        let spelled = |text: &str| match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        };
        self.value.as_bool().map_or_else(|| self.parsed("true or false", spelled), Ok)
    }

    pub fn path(&self) -> Result<PathBuf> {
        self.parsed("a path", |text| (!text.is_empty()).then(|| self.file.resolve(text)))
    }

    /// Reads a single value with `parse`; `wanted` describes it for the error.
    pub fn parsed<T>(&self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let parsed = match self.value {
            Value::String(text) => parse(text),
            Value::Number(number) => parse(&number.to_string()),
            _ => None,
        };
        parsed.ok_or_else(|| self.expected(wanted))
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let subject = if self.keys.is_empty() {
            "the file".into()
        } else {
            format!("`{}`", self.keys.join("."))
        };
        let message = format!("{}: {subject} has a value that cannot be used", self.place());
        Error::new(ErrorKind::Settings, message, format!("give it {wanted}"))
    }

    pub fn place(&self) -> String {
        self.file.place_of(&self.keys)
    }

    fn own_keys(&self) -> Result<Vec<&'a str>> {
        let keys = match self.value {
            Value::Null => Some(Vec::new()),
            Value::Mapping(map) => map.keys().map(Value::as_str).collect(),
            _ => None,
        };
        keys.ok_or_else(|| self.expected("`key: value` pairs"))
    }
}
