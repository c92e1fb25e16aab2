//! Standard input and output as the protocol's transport.

use std::io::{self, BufRead, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncWrite, AsyncWriteExt, DuplexStream};

use crate::text::json::without_lone_surrogates;

const LONGEST_LINE: u64 = 17 << 20;

/// Returns standard input with what the protocol's parser would drop unanswered repaired.
pub(super) fn input() -> DuplexStream {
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
pub(super) struct Output;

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
