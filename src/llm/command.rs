//! A model behind a command, which reads the prompt on standard input and prints the answer.

use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use super::call::{Call, Caller, Failed, MORE_TIME, failure, quoted, too_long};
use super::process::{self, Ending};
use super::{INSIDE_MODEL, Prompt};

const TRY_BY_HAND: &str = "run `model.command` by hand, with a prompt on its standard input";

pub struct ModelCommand {
    program: String,
    arguments: Vec<String>,
}

impl ModelCommand {
    pub fn new(program: &str, arguments: &[String]) -> Self {
        Self { program: program.to_owned(), arguments: arguments.to_vec() }
    }
}

impl Caller for ModelCommand {
    fn call(&mut self, prompt: &Prompt<'_>, deadline: Instant) -> Call {
        let program = &self.program;
        let mut command = Command::new(program);
        command.args(&self.arguments).env(INSIDE_MODEL, "1");
        let input = format!("{}\n\n{}\n", prompt.system_with_schema(), prompt.user);
        let ran = match process::run(&mut command, input.as_bytes(), deadline) {
            Ok(ran) => ran,
            Err(cause) => {
                let message = format!("cannot run the model's command `{program}`: {cause}");
                let hint = "check `model.command`; under cron, give the program's full path";
                return Call { input_tokens: Some(0), ..Call::default() }
                    .failing(failure(message, hint));
            }
        };
        let errors = String::from_utf8_lossy(&ran.errors);
        let complaint = quoted(errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or(""));
        let (output, is_text) = match String::from_utf8(ran.output) {
            Ok(output) => (output, true),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), false),
        };
        let blame = |cause: &str, hint: &str| {
            failure(format!("the model's command `{program}` {cause}{complaint}"), hint)
        };
        let status = match ran.ending {
            Ending::Exited(status) => status,
            Ending::TimedOut => return unwrapped(output).failing(blame("timed out", MORE_TIME)),
            Ending::Overflowed => return Call::default().failing(too_long()),
        };
        let call = unwrapped(output);
        if call.failed.is_some() {
            call
        } else if !status.success() {
            call.failing(blame(&format!("failed ({status})"), TRY_BY_HAND))
        } else if !is_text {
            call.failing(blame("printed text that is not UTF-8", TRY_BY_HAND))
        } else if call.text.trim().is_empty() {
            call.failing(blame("gave an empty answer", TRY_BY_HAND))
        } else {
            call
        }
    }
}

/// Takes the answer out of the envelope that `claude -p --output-format json` prints, if any.
fn unwrapped(output: String) -> Call {
    let printed: Value = serde_json::from_str(&output).unwrap_or_default();
    // With `--verbose` it prints a list of messages, the result last.
    let envelope = printed.as_array().and_then(|list| list.last()).unwrap_or(&printed);
    if envelope["type"] != "result" {
        return Call { text: output, ..Call::default() };
    }
    let result = envelope["result"].as_str();
    let subtype = envelope["subtype"].as_str();
    if envelope["is_error"] == true || subtype.is_some_and(|name| name.starts_with("error")) {
        let cause = quoted(result.or(subtype).unwrap_or(""));
        let error = failure(format!("the model's command reported an error{cause}"), TRY_BY_HAND);
        let call = Call::of_message(String::new(), envelope);
        let is_explained = call.failed.as_ref().is_some_and(Failed::is_about_material);
        return if is_explained { call } else { call.failing(error) };
    }
    match &envelope["structured_output"] {
        Value::Null => Call::of_message(result.unwrap_or("").to_owned(), envelope),
        // The CLI gets this through a tool, so the stop reason says nothing against it.
        answer => Call { failed: None, ..Call::of_message(answer.to_string(), envelope) },
    }
}
