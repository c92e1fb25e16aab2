//! The plugin file that gives opencode its hooks.

use serde_json::json;

use super::entries::{Edited, LaunchCommand};

const PLUGIN: &str = include_str!("opencode.ts");
/// Opens the plugin's line that has the hook's command, as a JSON list.
const COMMAND: &str = "const COMMAND: string[] = ";

pub(super) fn edit(text: &str, launch: &LaunchCommand, remove: bool) -> Edited<String> {
    let is_anothers = !text.is_empty() && !command(text).is_some_and(|it| launch.is_mem(&it));
    match (remove, is_anothers) {
        (true, true) => Ok(text.to_owned()),
        (true, false) => Ok(String::new()),
        (false, true) => Err("it is another plugin of this name".to_owned()),
        (false, false) => {
            let line = format!("{COMMAND}{}", json!(launch.hook()));
            Ok(PLUGIN.replacen(&format!("{COMMAND}[]"), &line, 1))
        }
    }
}

pub(super) fn command(text: &str) -> Option<Vec<String>> {
    let list = text.lines().find_map(|line| line.strip_prefix(COMMAND))?;
    serde_json::from_str(list.trim_end().trim_end_matches(';')).ok()
}
