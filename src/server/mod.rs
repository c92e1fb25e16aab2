//! The store over HTTP: commands as JSON, and MCP.
//!
//! One thread holds the `connections`. It checks each request's origin and token in `access`, and
//! reads its body within the `limits`. Only then does one of the `routes` get a thread that may
//! block, so a slow or hostile client costs no more than its connection. The server keeps no memory:
//! every request reads the settings and the files as they are then.

mod access;
mod connections;
mod limits;
mod log;
mod nightly;
mod responses;
mod routes;

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveTime;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

use self::limits::{Limits, MOST_CONNECTIONS, WORKERS};
use self::log::Log;
use self::routes::Shared;
use crate::error::{Error, ErrorKind, Result};
use crate::store::Root;

/// How long work that nobody waits for any more may hold up the exit. A change that is cut short is
/// whole or absent, like any other.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// The HTTP server. It answers only those who show a token from [`Root::create_token`].
///
/// ```no_run
/// use mem::{Clock, Root, Server};
///
/// let root = Root::open("/var/lib/mem", Clock::default())?;
/// let server = Server::bind(&root, "127.0.0.1:0")?;
/// println!("{}", server.url());
/// server.serve(std::io::stderr())?;
/// # Ok::<(), mem::Error>(())
/// ```
pub struct Server {
    root: Root,
    listener: TcpListener,
    address: SocketAddr,
    nightly: Option<NaiveTime>,
    stops: [Signal; 2],
    runtime: Runtime,
}

impl Server {
    /// Listens on `HOST:PORT`, or on a port of 127.0.0.1. From here on, SIGINT and SIGTERM end
    /// [`Self::serve`] rather than the process, and the process may open as many files as it can.
    pub fn bind(root: &Root, address: &str) -> Result<Self> {
        let failed = |cause: io::Error| Error::io("start", "the server", &cause);
        let address = resolve(address)?;
        // The usual soft limit of 1,024 is less than the connections alone may take.
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WORKERS)
            // As large as the main thread's, on which the commands run otherwise.
            .thread_stack_size(8 << 20)
            .build()
            .map_err(failed)?;
        let entered = runtime.enter();
        let listener = listen(address).map_err(|cause| {
            let message = format!("cannot listen on {address}: {cause}");
            Error::new(ErrorKind::Io, message, "choose another address, or port 0 for any free one")
        })?;
        let (interrupt, terminate) =
            (signal(SignalKind::interrupt()), signal(SignalKind::terminate()));
        let stops = [interrupt.map_err(failed)?, terminate.map_err(failed)?];
        drop(entered);
        let address = listener.local_addr().map_err(failed)?;
        Ok(Self { root: root.clone(), listener, address, nightly: None, stops, runtime })
    }

    /// Has every agent consolidated each day at a local time.
    #[must_use]
    pub fn consolidating_at(self, time: NaiveTime) -> Self {
        Self { nightly: Some(time), ..self }
    }

    /// Returns the address.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Answers requests until SIGINT or SIGTERM, and then finishes those that it has begun. It writes
    /// a line of JSON to `log` for each. It blocks, so call it outside any async runtime.
    pub fn serve(self, log: impl Write + Send + 'static) -> Result<()> {
        let url = self.url();
        let Self {
            root,
            listener,
            address,
            nightly,
            stops: [mut interrupt, mut terminate],
            runtime,
        } = self;
        let log = Log::start(log, root.clock());
        let tokens = root.tokens()?.len();
        log.event("start", json!({"url": url, "tokens": tokens}));
        let _nightly = nightly.map(|time| nightly::start(root.clone(), time, log.clone()));
        let shared =
            Shared { root, port: address.port(), limits: Limits::default(), log: log.clone() };
        let stop = async {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        runtime.block_on(connections::serve(listener, routes::router(Arc::new(shared)), stop));
        runtime.shutdown_timeout(LAST_WAIT);
        log.event("stop", json!({}));
        log.flush(LAST_WAIT);
        Ok(())
    }
}

fn resolve(address: &str) -> Result<SocketAddr> {
    let is_port = address.trim_start_matches(':').parse::<u16>().is_ok();
    let whole = if is_port {
        format!("127.0.0.1:{}", address.trim_start_matches(':'))
    } else {
        address.to_owned()
    };
    whole.to_socket_addrs().ok().and_then(|all| all.min()).ok_or_else(|| {
        let hint = "give HOST:PORT, such as 127.0.0.1:8420, or 0.0.0.0:8420 for other machines";
        Error::usage(format!("cannot listen on `{address}`"), hint)
    })
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(MOST_CONNECTIONS as u32)
}
