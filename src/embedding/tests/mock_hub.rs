//! A hub on the loopback interface that redirects as the real one does.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};

use super::TestModel;
use crate::embedding::hub::hex;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// What goes wrong with the body of one file.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The connection closes halfway.
    Truncated,
    /// Half the file is served as if it were all.
    Shortened,
    Corrupted,
    Stalled,
    Unavailable,
    /// The connection closes halfway, then the hub asks for a pause, and then all is well.
    Flaky,
}

/// Serves a model as `acme/tiny`, and the latest commit of the default model, until it is dropped.
pub struct MockHub {
    address: SocketAddr,
    /// The request line and the headers of each request.
    requests: Arc<Mutex<Vec<Vec<String>>>>,
    server: Option<JoinHandle<()>>,
}

impl MockHub {
    pub fn serve(model: TestModel, fault: Option<(&'static str, Fault)>) -> Self {
        Self::with_storage(model, fault, None)
    }

    /// Serves a model whose weights are on another server.
    pub fn with_storage(
        model: TestModel,
        fault: Option<(&'static str, Fault)>,
        storage: Option<String>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let server = thread::spawn(move || {
            let (storage, mut tries) = (storage.unwrap_or(format!("http://{address}")), 0);
            for stream in listener.incoming() {
                let stream = stream.unwrap();
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                // A connection without a request is the signal to stop.
                let Some(request) = head.first() else { return };
                log.lock().unwrap().push(head.clone());
                let is_expired = head.iter().any(|line| line.ends_with("Bearer expired"));
                let request = if is_expired { "HEAD /" } else { request };
                answer(stream, request, &model, &storage, fault, &mut tries);
            }
        });
        Self { address, requests, server: Some(server) }
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|head| head[0].clone()).collect()
    }

    /// Returns how many requests had this header.
    pub fn count_header(&self, line: &str) -> usize {
        self.requests.lock().unwrap().iter().flatten().filter(|own| *own == line).count()
    }
}

impl Drop for MockHub {
    fn drop(&mut self) {
        drop(TcpStream::connect(self.address));
        drop(self.server.take().map(JoinHandle::join));
    }
}

fn answer(
    mut stream: TcpStream,
    request: &str,
    model: &TestModel,
    storage: &str,
    fault: Option<(&str, Fault)>,
    tries: &mut u32,
) {
    let mut send = |status: u16, headers: &str, length: usize, body: &[u8]| {
        let head = format!(
            "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
        );
        let is_head = request.starts_with("HEAD");
        let _ = stream.write_all(&[head.as_bytes(), if is_head { &[] } else { body }].concat());
    };
    let path = request.split(' ').nth(1).unwrap();
    let (route, file) = match path.splitn(6, '/').collect::<Vec<_>>()[..] {
        ["", "acme", "tiny", route, _revision, file] => (route, file),
        ["", "sentence-transformers", _, route, "main" | COMMIT, file] => (route, file),
        ["", "sentence-transformers", ..] => return send(404, "", 0, &[]),
        _ => return send(401, "", 0, &[]),
    };
    let Ok(mut body) = fs::read(model.path(file)) else {
        return send(404, "", 0, &[]);
    };
    let (length, half) = (body.len(), body.len() / 2);

    if route == "resolve" && file == "model.safetensors" {
        let hash = hex(digest(&SHA256, &body).as_ref());
        let headers = format!(
            "location: {storage}/acme/tiny/storage/-/{file}\r\n\
             x-linked-etag: \"{hash}\"\r\nx-linked-size: {length}\r\n"
        );
        return send(302, &headers, 0, &[]);
    }
    if route == "resolve" {
        let location = format!("location: /acme/tiny/cache/-/{file}\r\n");
        return send(307, &location, 0, &[]);
    }
    let headers = if route == "cache" {
        let blob = [format!("blob {length}\0").as_bytes(), &body].concat();
        let hash = hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, &blob).as_ref());
        format!("x-repo-commit: {COMMIT}\r\netag: \"{hash}\"\r\n")
    } else {
        format!("etag: \"{}\"\r\n", "f".repeat(64))
    };
    let fault = fault.filter(|(faulty, _)| *faulty == file && request.starts_with("GET"));
    *tries += u32::from(fault.is_some());
    match fault.map(|(_, fault)| fault) {
        Some(Fault::Flaky) => match *tries {
            1 => send(200, &headers, length, &body[..half]),
            2 => send(429, "retry-after: 7\r\n", 0, &[]),
            _ => send(200, &headers, length, &body),
        },
        None => send(200, &headers, length, &body),
        Some(Fault::Truncated) => send(200, &headers, length, &body[..half]),
        Some(Fault::Shortened) => send(200, &headers, half, &body[..half]),
        Some(Fault::Unavailable) => send(503, "", 0, &[]),
        Some(Fault::Corrupted) => {
            body[half] ^= 1;
            send(200, &headers, length, &body);
        }
        Some(Fault::Stalled) => {
            send(200, &headers, length, &body[..half]);
            // This returns when the client gives up.
            let _ = stream.read(&mut [0]);
        }
    }
}
