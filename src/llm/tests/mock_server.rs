//! A model's API on the loopback interface, which gives scripted replies in turn.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::Value;

#[derive(Clone)]
pub enum Reply {
    Whole {
        status: u16,
        headers: String,
        body: String,
    },
    /// The connection closes halfway through the body.
    Broken,
    /// Nothing comes until the client gives up.
    Silent,
}

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

/// Serves until it is dropped. The last reply repeats.
pub struct MockServer {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    server: Option<JoinHandle<()>>,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::with_header(status, "server: mock", body)
    }

    pub fn with_header(status: u16, header: &str, body: impl ToString) -> Self {
        Self::Whole { status, headers: format!("{header}\r\n"), body: body.to_string() }
    }

    fn send(&self, mut stream: TcpStream) {
        let _ = match self {
            Self::Whole { status, headers, body } => {
                let length = body.len();
                let head = format!("connection: close\r\ncontent-length: {length}\r\n{headers}");
                stream.write_all(format!("HTTP/1.1 {status} -\r\n{head}\r\n{body}").as_bytes())
            }
            Self::Broken => stream.write_all(b"HTTP/1.1 200 -\r\ncontent-length: 99\r\n\r\n{"),
            Self::Silent => stream.read(&mut [0]).map(drop),
        };
    }
}

impl MockServer {
    pub fn serve(replies: &[Reply]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, replies) = (Arc::clone(&requests), replies.to_vec());
        let server = thread::spawn(move || {
            for (turn, stream) in listener.incoming().map(Result::unwrap).enumerate() {
                // A connection without a request is the signal to stop.
                let Some(request) = read_request(&stream) else { return };
                log.lock().unwrap().push(request);
                replies[turn.min(replies.len() - 1)].send(stream);
            }
        });
        Self { address, requests, server: Some(server) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for MockServer {
    fn drop(&mut self) {
        drop(TcpStream::connect(self.address));
        drop(self.server.take().map(JoinHandle::join));
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "))?;
    let body = serde_json::from_reader(reader.take(length.parse().ok()?)).ok()?;
    Some(Request { head: head.join("\n"), body })
}
