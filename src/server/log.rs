//! The server's log: a line of JSON for each event. No line holds text of a memory or of a request.
//!
//! A thread of its own writes them, so that a full pipe or disk holds up no request.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use serde_json::{Value, json};

use crate::text::Clock;

/// How many lines may wait. Beyond that they are dropped, and the next line says how many.
const MOST_WAITING: usize = 8192;

#[derive(Clone)]
pub(super) struct Log {
    lines: SyncSender<Message>,
    dropped: Arc<AtomicUsize>,
    clock: Clock,
}

enum Message {
    Line(Value),
    /// Asks to be told when all lines before it are written.
    Flush(SyncSender<()>),
}

impl Log {
    pub fn start(mut output: impl Write + Send + 'static, clock: Clock) -> Self {
        let (lines, waiting) = mpsc::sync_channel(MOST_WAITING);
        std::thread::spawn(move || {
            for message in waiting {
                match message {
                    Message::Line(line) => _ = output.write_all(format!("{line}\n").as_bytes()),
                    Message::Flush(done) => _ = (output.flush(), done.send(())),
                }
            }
        });
        Self { lines, dropped: Arc::default(), clock }
    }

    /// Logs an event with those of its `fields` that are not null.
    pub fn event(&self, name: &str, fields: Value) {
        let dropped = self.dropped.swap(0, Ordering::Relaxed);
        let mut line = json!({"time": self.clock.now(), "event": name});
        if let Value::Object(fields) = fields {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null());
            given.for_each(|(name, value)| line[name] = value);
        }
        if dropped > 0 {
            line["lines_dropped"] = dropped.into();
        }
        if self.lines.try_send(Message::Line(line)).is_err() {
            self.dropped.fetch_add(dropped + 1, Ordering::Relaxed);
        }
    }

    pub fn flush(&self, patience: Duration) {
        let (done, is_done) = mpsc::sync_channel(1);
        if self.lines.try_send(Message::Flush(done)).is_ok() {
            let _ = is_done.recv_timeout(patience);
        }
    }
}
