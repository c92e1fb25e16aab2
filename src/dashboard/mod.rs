//! The web page on which an owner sees, corrects and cleans what each agent believes.
//!
//! The `server` lets a request in if `access` does, and hands it to a thread that may block. There
//! it becomes an `AgentRequest`: a GET renders one of the `pages`, and a POST runs one of the
//! `actions` and then leads back to its page. Pages are whole and work without script; the script
//! fetches those same pages and patches the differences in.

mod access;
mod actions;
mod chart;
#[cfg(feature = "dashboard")]
mod data;
mod diff;
mod feedback;
mod link;
mod pages;
mod proposed;
mod purge;
mod render;
mod request;
mod scope;
mod server;
mod shared;
mod tab;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;

use self::access::Access;
pub use self::scope::Scope;
use self::shared::SharedState;
use crate::error::{Error, ErrorKind, Result};
use crate::store::Root;

/// How long the requests in progress get to finish once the server is told to stop. A change that
/// is cut short after that is whole or absent, like any other.
const GRACE: Duration = Duration::from_secs(2);

/// A web page on loopback, for whoever has its address.
///
/// ```no_run
/// use mem::{Clock, Dashboard, Root, Scope};
///
/// let root = Root::open("/var/lib/mem", Clock::default())?;
/// let dashboard = Dashboard::bind(&root, Scope::Tenant("acme".into()), 0)?.read_only(true);
/// println!("{}", dashboard.url());
/// dashboard.serve()?;
/// # Ok::<(), mem::Error>(())
/// ```
pub struct Dashboard {
    shared: SharedState,
    listener: TcpListener,
    stops: [Signal; 2],
    runtime: Runtime,
}

impl Dashboard {
    /// Listens on a port of 127.0.0.1, or with 0 on any free one. From here on, SIGINT and SIGTERM
    /// end [`Self::serve`] rather than the process.
    pub fn bind(root: &Root, scope: Scope, port: u16) -> Result<Self> {
        scope.check(root)?;
        let failed = |cause: io::Error| Error::io("start", "the dashboard", &cause);
        let runtime =
            runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)));
        let listener = listener.map_err(|cause| {
            let message = format!("cannot listen on port {port}: {cause}");
            Error::new(ErrorKind::Io, message, "choose another port, or 0 for any free one")
        })?;
        let listen = |kind| runtime.block_on(async { signal(kind) }).map_err(failed);
        let stops = [listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?];
        let access = Access::new(listener.local_addr().map_err(failed)?.port()).map_err(failed)?;
        Ok(Self { shared: SharedState::new(root, scope, access), listener, stops, runtime })
    }

    /// Has every change refused. A [`Scope::Folder`] is read-only in any case.
    #[must_use]
    pub fn read_only(mut self, is_read_only: bool) -> Self {
        self.shared.is_read_only |= is_read_only;
        self
    }

    /// Returns the address. It holds the token, which is all that it takes to get in.
    pub fn url(&self) -> String {
        self.shared.access.url()
    }

    /// Returns an address that leads to [`Self::url`] once. Give this one to a browser on its
    /// command line, which other users of the machine can read.
    pub fn single_use_url(&self) -> String {
        self.shared.access.single_use_url()
    }

    /// Answers requests until SIGINT or SIGTERM. It blocks, so call it outside any async runtime.
    pub fn serve(self) -> Result<()> {
        let Self { shared, listener, stops: [mut interrupt, mut terminate], runtime } = self;
        let served = runtime.block_on(async {
            let (stop, stopped) = oneshot::channel();
            let server = axum::serve(listener, server::router(Arc::new(shared)))
                .with_graceful_shutdown(async { _ = stopped.await });
            let deadline = async {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
                _ = stop.send(());
                tokio::time::sleep(GRACE).await;
            };
            tokio::select! {
                served = server => served,
                () = deadline => Ok(()),
            }
        });
        runtime.shutdown_timeout(GRACE);
        served.map_err(|cause| Error::io("serve", "the dashboard", &cause))
    }
}
