//! Changing one setting without touching the owner's comments and layout.

use std::path::Path;

use super::file::SettingsFile;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{encoding, lines};

/// Returns the settings file at `path` with a top-level `key` set to the YAML `value`.
pub fn with_setting(path: &Path, bytes: &[u8], key: &str, value: &str) -> Result<Vec<u8>> {
    let by_hand = || {
        let message = format!("{}: its layout leaves no safe place for `{key}`", path.display());
        Error::new(ErrorKind::Settings, message, format!("set `{key}: {value}` there by hand"))
    };
    let (old, encoding) = encoding::decode(bytes).map_err(|_| by_hand())?;
    let ending = lines::ending(&old);
    let quoted = serde_json::Value::from(key).to_string();
    let is_plain = key.chars().all(|c| c.is_alphanumeric() || "/_-.".contains(c));
    let spelled = if is_plain { key } else { &quoted };
    let (mut new, mut is_inside, mut is_set) = (String::new(), false, false);
    for line in lines::split(&old) {
        let rest = line.strip_prefix(key).or_else(|| line.strip_prefix(&quoted));
        let opens = rest.is_some_and(|rest| rest.trim_start().starts_with(':'));
        is_inside = opens
            || (is_inside && (line.starts_with(char::is_whitespace) || lines::is_blank(line)));
        if opens {
            let comment =
                lines::content(line).find(" #").map_or("", |at| &lines::content(line)[at..]);
            new.push_str(&format!("{spelled}: {value}{comment}{ending}"));
            is_set = true;
        } else if !is_inside || lines::is_blank(line) || line.trim_start().starts_with('#') {
            new.push_str(line);
        }
    }
    if !is_set {
        new.push_str(&format!(
            "{}{spelled}: {value}{ending}",
            if lines::is_closed(&old) { "" } else { ending }
        ));
    }
    let others = |text: &str| {
        let settings =
            SettingsFile::parse(path.to_owned(), &encoding::encode(text, encoding)).ok()?.value;
        let mut settings = settings.as_mapping().cloned().unwrap_or_default();
        settings.remove(key);
        Some(settings)
    };
    match others(&new) {
        Some(settings) if settings == others(&old).unwrap_or_default() => {
            Ok(encoding::encode(&new, encoding))
        }
        _ => Err(by_hand()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> Result<String> {
        Ok(String::from_utf8(with_setting(
            Path::new("mem.yaml"),
            text.as_bytes(),
            "semantic",
            "null",
        )?)
        .unwrap())
    }

    #[test]
    fn comments_and_other_settings_stay() {
        assert_eq!(
            set("# mine\r\nformat: 1").unwrap(),
            "# mine\r\nformat: 1\r\nsemantic: null\r\n"
        );
        assert_eq!(
            set("semantic: # why\n  model: a\n\nformat: 1\n").unwrap(),
            "semantic: null # why\n\nformat: 1\n"
        );
    }

    #[test]
    fn a_file_that_is_one_flow_mapping_is_left_to_its_owner() {
        assert_eq!(set("{format: 1}\n").unwrap_err().kind(), ErrorKind::Settings);
    }
}
