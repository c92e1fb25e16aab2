//! Accepting connections, and ending those that stall or that a stop leaves open.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::limits::{ANSWER_TIME, LARGEST_HEAD, MOST_CONNECTIONS, READ_TIME};

/// After this long a connection is closed between two requests. That is what ends a client which
/// never reads its answer.
const LIFETIME: Duration = Duration::from_secs(300);
/// How long the requests in progress get once the server is told to stop. Docker waits ten seconds.
const GRACE: Duration = Duration::from_secs(5);
const LINGER: Duration = Duration::from_secs(2);

pub(super) async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let (room, (stopping, is_stopping)) =
        (Arc::new(Semaphore::new(MOST_CONNECTIONS)), watch::channel(()));
    let accepting = async {
        while let Ok(permit) = room.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // The process is out of files until another connection ends.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            let connection = hold(stream, router.clone(), is_stopping.clone());
            tokio::spawn(async move {
                connection.await;
                drop(permit);
            });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop((listener, stopping));
    let _ = timeout(GRACE, room.acquire_many(MOST_CONNECTIONS as u32)).await;
}

async fn hold(mut stream: TcpStream, router: Router, is_stopping: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    answer(&mut stream, router, is_stopping.clone()).await;
    // Closing on a client that is still sending would reset it before it has read its refusal.
    if is_stopping.has_changed().is_ok() {
        let _ = stream.shutdown().await;
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

async fn answer(stream: &mut TcpStream, router: Router, mut is_stopping: watch::Receiver<()>) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(READ_TIME).max_buf_size(LARGEST_HEAD);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        _ = &mut connection => return,
        _ = is_stopping.changed() => {}
        () = sleep(LIFETIME) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(2 * READ_TIME + ANSWER_TIME, connection).await;
}
