//! Text and batches from the command line and from standard input.

use std::fs::File;
use std::io::{self, Read};

use anyhow::Context;
use mem::plain::json_records;
use mem::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;

use super::reply::WithHint;
use super::session::usage;

const LARGEST_INPUT: u64 = 256 << 20;

/// Returns an argument's text, which for `-` is standard input.
pub fn text(argument: String) -> Result<String> {
    if argument == "-" { standard_input() } else { Ok(argument) }
}

/// Returns the text of a file, which for `-` is standard input.
pub fn file(path: &std::path::Path) -> Result<String> {
    if path.as_os_str() == "-" {
        return standard_input();
    }
    let unreadable = |cause: io::Error| {
        usage(
            format!("cannot read {}: {cause}", path.display()),
            "give a file, or `-` for standard input",
        )
    };
    let bytes = File::open(path).and_then(up_to_the_limit).map_err(unreadable)?;
    as_text(&bytes).map_err(|error| error.at(path.display()))
}

/// Joins the words of a query, which for a lone `-` come from standard input.
pub fn query(words: &[String]) -> Result<String> {
    if words == ["-"] { standard_input() } else { Ok(words.join(" ")) }
}

/// The items of a batch, and the line on which each starts.
pub struct Batch<T> {
    pub items: Vec<T>,
    lines: Vec<usize>,
}

impl<T> Batch<T> {
    /// Reads standard input, making an item of each line that is not blank, or of each object in a
    /// JSON array.
    pub fn read<Record: DeserializeOwned>(convert: impl Fn(Record) -> Result<T>) -> Result<Self> {
        let records =
            json_records(&standard_input()?).map_err(|error| error.at("standard input"))?;
        let mut batch =
            Self { items: Vec::new(), lines: records.iter().map(|record| record.line).collect() };
        for (item, record) in records.iter().enumerate() {
            let read = parse(&record.text).and_then(&convert);
            batch.items.push(read.map_err(|error| error.at(batch.place_of(item)))?);
        }
        Ok(batch)
    }

    /// Puts the place of the item that an error is about in front of it.
    pub fn locate(&self, error: Error) -> Error {
        match error.item().filter(|item| *item < self.lines.len()) {
            Some(item) => error.at(self.place_of(item)),
            None => error,
        }
    }

    fn place_of(&self, item: usize) -> String {
        let line = self.lines[item];
        match self.lines.iter().filter(|other| **other == line).count() {
            1 => format!("line {line}"),
            _ => format!("line {line}, item {}", item + 1),
        }
    }
}

fn parse<Record: DeserializeOwned>(line: &str) -> Result<Record> {
    let hint = "give one JSON object a line, such as {\"text\": \"…\"}; nothing was written";
    if !line.trim_start().starts_with('{') {
        return Err(usage("it is not a JSON object", hint));
    }
    serde_json::from_str(line).map_err(|error| {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        // The parser quotes a value of the wrong type, and that value may be a secret.
        let cause = match cause
            .strip_prefix("invalid type")
            .and_then(|rest| rest.rsplit_once(", expected"))
        {
            Some((_, expected)) => format!("a value has the wrong type, expected{expected}"),
            None => cause.to_owned(),
        };
        usage(format!("{cause} at column {}", error.column()), hint)
    })
}

fn standard_input() -> Result<String> {
    let bytes = up_to_the_limit(io::stdin())
        .context("cannot read standard input")
        .hint("pipe the text in, or give it as an argument")?;
    as_text(&bytes).map_err(|error| error.at("standard input"))
}

fn up_to_the_limit(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(LARGEST_INPUT + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn as_text(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > LARGEST_INPUT {
        return Err(Error::new(ErrorKind::Limit, "it has over 256 MiB", "split it"));
    }
    mem::plain::read_input(bytes)
}
