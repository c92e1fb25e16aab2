//! The running server, and a client that can send anything.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::store::Store;

pub struct Server {
    child: Child,
    pub host: String,
    log: PathBuf,
}

#[derive(Debug)]
pub struct Reply {
    /// 0 if the server gave no answer.
    pub status: u16,
    pub head: String,
    pub json: Value,
}

pub fn token(store: &Store, flags: &str) -> String {
    store.ok(&format!("token create {flags}")).trim().to_owned()
}

impl Server {
    pub fn start(store: &Store, flags: &str) -> Self {
        let log = store.home().join("server.log");
        let mut command = store.command(&format!("serve --listen 127.0.0.1:0 {flags}"));
        let mut child =
            command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        Self { child, host: url.trim().strip_prefix("http://").unwrap().to_owned(), log }
    }

    /// Opens a connection and sends some bytes.
    pub fn begin(&self, text: &str) -> Option<TcpStream> {
        let mut stream = TcpStream::connect(&self.host).ok()?;
        stream.write_all(text.as_bytes()).ok().map(|()| stream)
    }

    pub fn head(&self, line: &str, token: &str, more: &str) -> String {
        let token = if token.is_empty() {
            String::new()
        } else {
            format!("Authorization: Bearer {token}\r\n")
        };
        format!(
            "{line} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\n{token}{more}\r\n",
            self.host
        )
    }

    pub fn send(&self, line: &str, token: &str, headers: &str, body: &str) -> Reply {
        let head = self.head(line, token, &format!("{headers}Content-Length: {}\r\n", body.len()));
        Reply::read(self.begin(&(head + body)))
    }

    /// Runs a command, given as `TENANT/AGENT/COMMAND`.
    pub fn post(&self, route: &str, token: &str, body: Value) -> Reply {
        self.send(&format!("POST /v1/agents/{route}"), token, "", &body.to_string())
    }

    #[track_caller]
    pub fn ok(&self, route: &str, token: &str, body: Value) -> Value {
        let reply = self.post(route, token, body);
        assert_eq!(reply.status, 200, "{route}: {reply:?}");
        reply.json
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exits_cleanly(&mut self) -> bool {
        self.child.wait().unwrap().success()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    pub fn read(stream: Option<TcpStream>) -> Self {
        let mut text = String::new();
        let _ = stream.map(|mut stream| stream.read_to_string(&mut text));
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_default();
        Self {
            status: head.get(9..12).map_or(0, |status| status.parse().unwrap()),
            head: head.to_owned(),
            json: serde_json::from_str(body).unwrap_or_default(),
        }
    }
}
