//! Reading a settings file into a type, with errors that name the file and the line or key.
//!
//! Errors never quote a value, because `guard.allow` holds values that look like secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_yaml::{Deserializer, Value};

use super::values::Text;
use super::yaml;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{encoding, names};

const API_KEY_NAMES: [&str; 6] = ["api_key", "api-key", "apikey", "apiKey", "key", "token"];
const FIX_LINE: &str = "correct that line; every setting is optional";

/// A settings file that is valid YAML.
pub struct SettingsFile {
    pub(super) path: PathBuf,
    pub(super) value: Value,
    /// Types are read from the text, because a `Value` has no line numbers.
    text: String,
}

impl SettingsFile {
    /// Parses the bytes of the file at `path`.
    pub fn parse(path: PathBuf, bytes: &[u8]) -> Result<Self> {
        let place = |line| format!("{}:{line}", path.display());
        let (text, _) = encoding::decode(bytes).map_err(|error| {
            Error::new(ErrorKind::Settings, error.cause, FIX_LINE).at(place(error.line))
        })?;
        let text = encoding::readable(&text);
        if let Some((line, cause)) = yaml::exceeded_limit(&text) {
            let hint = "write the settings out plainly";
            return Err(Error::new(ErrorKind::Limit, cause, hint).at(place(line)));
        }
        let file = Self { path, value: Value::Null, text: text.into_owned() };
        let (text, value) = yaml::parse(&file.text).map_err(|error| file.explain(&error, "."))?;
        Ok(Self { value, text, ..file })
    }

    /// Reads the whole file as a `T`. An empty file gives the default.
    pub(super) fn read<T: DeserializeOwned + Default>(&self) -> Result<T> {
        serde_path_to_error::deserialize(Deserializer::from_str(&self.text))
            .map(Option::unwrap_or_default)
            .map_err(|error| self.explain(error.inner(), &error.path().to_string()))
    }

    /// Reads the whole file as a map from paths to names, as `projects.yaml` is.
    pub fn path_map(&self) -> Result<Vec<(PathBuf, String)>> {
        let entries: BTreeMap<String, Text> = self.read()?;
        Ok(entries.into_iter().map(|(path, name)| (self.resolve(&path), name.0)).collect())
    }

    /// Expands `~`, and takes a relative path from the file's own folder.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.path.parent().unwrap_or(Path::new("")).join(path),
        }
    }

    /// Returns the error for a value that cannot be used. The `key` of the whole file is `.`.
    pub(super) fn invalid(&self, key: &str, expected: &str) -> Error {
        let subject = if key == "." { "the file".to_owned() } else { format!("`{key}`") };
        let message = format!("{subject} has a value that cannot be used");
        Error::new(ErrorKind::Settings, message, format!("give it {expected}"))
            .at(self.place_of(key))
    }

    /// Returns the file and line of a key such as `caps.topic`. Serde knows only the line of the
    /// mapping around a value that it refuses.
    pub(super) fn place_of(&self, key: &str) -> String {
        let lines: Vec<&str> = self.text.lines().collect();
        let line = key.split('.').fold(0, |from, name| {
            let has_key = |line: &&str| {
                let content = line.split('#').next().unwrap_or_default();
                content.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
            };
            from + lines[from..].iter().position(has_key).filter(|_| !name.is_empty()).unwrap_or(0)
        });
        format!("{}:{}", self.path.display(), line + 1)
    }

    /// Rewords serde's error, which quotes the value that it refuses. Serde's errors have no
    /// variants, so their text is all there is to go by.
    fn explain(&self, error: &serde_yaml::Error, key: &str) -> Error {
        let message = error.to_string();
        let place =
            format!("{}:{}", self.path.display(), error.location().map_or(1, |at| at.line()));
        match message.rsplit_once(", expected ") {
            Some((cause, known)) if cause.contains("unknown field `") => {
                unknown_setting(key, known).at(place)
            }
            Some((_, expected)) => {
                self.invalid(key, expected.split(" at line ").next().unwrap_or(expected))
            }
            None => Error::new(ErrorKind::Settings, format!("not valid YAML: {message}"), FIX_LINE)
                .at(place),
        }
    }
}

/// `known` is serde's list of the keys that are allowed there, each in backticks.
fn unknown_setting(key: &str, known: &str) -> Error {
    let name = key.rsplit('.').next().unwrap_or(key);
    if API_KEY_NAMES.contains(&name) {
        let hint = "put it in an environment variable, and name that variable in `api_key_env`";
        return Error::new(ErrorKind::Settings, "an API key does not belong in the settings", hint);
    }
    let known: Vec<&str> = known.split('`').skip(1).step_by(2).collect();
    let hint = match names::nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("use one of: {}", known.join(", ")),
    };
    // YAML takes a value for a key after a typo such as `{api_key:VALUE}` or `{allow: A, B}`.
    let is_name = key.chars().all(|c| c.is_ascii_lowercase() || "._-".contains(c));
    let shown = if is_name { format!(" `{key}`") } else { String::new() };
    Error::new(ErrorKind::Settings, format!("unknown setting{shown}"), hint)
}
