//! Standard input and output as the protocol's transport.

use std::io::{self, BufRead, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncWrite, AsyncWriteExt, DuplexStream};

use super::handler::Handler;
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::text::json::without_lone_surrogates;

const LONGEST_LINE: u64 = 17 << 20;

pub(crate) fn serve_mcp(agent: &Agent, read_only: bool, is_structured: bool) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        let message = agent.redact(&format!("the MCP server stopped: {cause}"));
        Error::new(ErrorKind::Io, message, "have an MCP client start it; see `mem connect`")
    };
    // From here on, a directory that goes missing is an error and not a new agent.
    let _ = agent.folder();
    let server = Handler::new(agent, read_only, is_structured);
    // Calls take a few milliseconds and share one lock, so one thread answers them in order.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|cause| failed(&cause))?;
    runtime.block_on(async {
        match server.serve((input(), Output)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    })
}

/// Returns standard input with what the protocol's parser would drop unanswered repaired.
fn input() -> DuplexStream {
    // With no limit, a client that writes a lot before it reads cannot block both sides.
    let (mut near, far) = tokio::io::duplex(usize::MAX);
    let runtime = tokio::runtime::Handle::current();
    std::thread::spawn(move || {
        let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
        // A longer line goes through in parts, for the protocol's own limit to refuse.
        while input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            let text = String::from_utf8_lossy(&line);
            if runtime.block_on(near.write_all(without_lone_surrogates(&text).as_bytes())).is_err()
            {
                return;
            }
            line.clear();
        }
        let _ = runtime.block_on(near.write_all(b"\n"));
    });
    far
}

/// Standard output, written in place. Handing each answer to another thread takes a tenth of a
/// recall.
struct Output;

impl AsyncWrite for Output {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(io::stdout().write_all(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(io::stdout().flush())
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
