//! A command's answer, and how it is printed.

use std::io::{self, Write};
use std::process::ExitCode;

pub use mem::plain::json_line;
use mem::plain::{counted, visible};
use mem::{Error, ErrorKind, Guard, Warning, WarningKind};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// A command's answer. With `--json` its `fields` are printed, and otherwise its `text`.
#[derive(Default)]
pub struct Reply {
    pub fields: Map<String, Value>,
    pub text: String,
    pub warnings: Vec<Warning>,
    pub error: Option<Error>,
    /// Whether to exit with 1 though there is no error, as when `check` finds problems.
    pub has_failed: bool,
    /// The exit code of a command whose output has its own format, and so gets no JSON object.
    pub raw_exit_code: Option<u8>,
    /// Whether the JSON object has been opened, and its first field printed, already.
    pub is_begun: bool,
}

impl Reply {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn with_field(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields.insert(name.to_owned(), json!(value));
        self
    }

    pub fn failure(error: Error) -> Self {
        Self { error: Some(without_secrets(&error)), ..Self::default() }
    }

    /// Answers with a text, which JSON has as `text`.
    pub fn of_text(text: String) -> Self {
        Self::new(&text).with_field("text", text)
    }

    /// Ends a command that has written to standard output by itself.
    pub fn already_printed() -> Self {
        Self { raw_exit_code: Some(0), ..Self::default() }
    }

    /// Puts the soft-cap warning at the top of the text, where an agent cannot miss it.
    pub fn with_soft_cap_first(mut self) -> Self {
        if let Some(warning) =
            self.warnings.iter().find(|warning| warning.kind == WarningKind::SoftCap)
        {
            self.text.insert_str(0, &format!("{warning}\n"));
        }
        self
    }

    pub fn into_json(mut self) -> Value {
        self.fields.insert("warnings".to_owned(), json!(self.warnings));
        self.fields.extend(self.error.map(|error| ("error".to_owned(), json!(error))));
        self.fields.into()
    }

    pub fn print(self, as_json: bool) -> ExitCode {
        let code = self
            .raw_exit_code
            .or(self.error.as_ref().map(exit_code))
            .unwrap_or(u8::from(self.has_failed));
        let printed = match as_json && self.raw_exit_code.is_none() {
            true if self.is_begun => {
                put(io::stdout(), &json_line(&self.into_json()).replacen('{', ",", 1))
            }
            true => put(io::stdout(), &json_line(&self.into_json())),
            false => self.print_text(),
        };
        match printed {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                let _ = writeln!(
                    io::stderr(),
                    "error: cannot print the answer: {cause}; any change is saved"
                );
                ExitCode::from(code.max(1))
            }
            _ => ExitCode::from(code),
        }
    }

    fn print_text(self) -> io::Result<()> {
        let text = visible(&self.text);
        let not_in_text =
            self.warnings.iter().filter(|warning| !text.contains(&*visible(&warning.message)));
        let warnings = not_in_text.map(|warning| format!("warning: {warning}"));
        let error = self.error.iter().map(|error| format!("error: {error}; {}", error.hint()));

        let _ = put(io::stderr(), &warnings.chain(error).map(one_line).collect::<String>());
        put(io::stdout(), &text)
    }
}

/// Adds the next step to a failure of the binary's own I/O, which makes it an error of kind `io`.
pub trait WithHint<T> {
    fn hint(self, hint: &str) -> mem::Result<T>;
}

impl<T> WithHint<T> for anyhow::Result<T> {
    fn hint(self, hint: &str) -> mem::Result<T> {
        self.map_err(|error| Error::new(ErrorKind::Io, format!("{error:#}"), hint))
    }
}

/// Returns the line that ends a list which the text cuts short.
pub fn more_in_json(count: usize, noun: &str) -> String {
    format!("({}: --json has all)\n", counted(count, &format!("more {noun}")))
}

/// Redacts an error with the default guard. The error may quote what was typed, and may have
/// occurred before the agent's own guard was loaded.
pub fn without_secrets(error: &Error) -> Error {
    let guard = Guard::default();
    Error::new(error.kind(), guard.redact(&error.to_string()), guard.redact(error.hint()))
}

/// Formats a warning or an error as one line that is safe to print.
pub fn one_line(text: String) -> String {
    visible(&text).replace('\n', " ") + "\n"
}

fn put(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

pub fn exit_code(error: &Error) -> u8 {
    error.kind().exit_code()
}
