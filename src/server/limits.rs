//! How much of the server one request may take: bytes, time and threads.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use foldhash::HashMap;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::error::{Error, ErrorKind, Result};

pub(super) const MOST_CONNECTIONS: usize = 4096;
pub(super) const LARGEST_HEAD: usize = 32 << 10;
/// Room for the longest turn, with escapes.
const LARGEST_BODY: usize = 2 << 20;
/// All bodies together. Only bytes that have arrived count, so a stalled request takes none.
const ALL_BODIES: usize = 64 << 20;
/// How long a request's head may take to arrive, and then its body. It also ends an idle connection.
pub(super) const READ_TIME: Duration = Duration::from_secs(10);
pub(super) const ANSWER_TIME: Duration = Duration::from_secs(30);
pub(super) const WORKERS: usize = 16;
/// An agent whose lock is held elsewhere must not take all workers.
const WORKERS_FOR_ONE: usize = 4;
/// How many requests may be at work or wait for a worker, in all and for one agent.
const MOST_REQUESTS: usize = 1024;
const MOST_REQUESTS_FOR_ONE: usize = 256;

pub(super) struct Limits {
    bytes: Arc<Semaphore>,
    all: Arc<Queue>,
    /// The queue of each agent that has a request under way.
    agents: Mutex<HashMap<String, Weak<Queue>>>,
}

struct Queue {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

/// A request's body, which counts against the limit until it is dropped.
pub(super) struct Received {
    pub bytes: Vec<u8>,
    _room: Option<OwnedSemaphorePermit>,
}

impl Default for Limits {
    fn default() -> Self {
        let all = Queue::new(MOST_REQUESTS, WORKERS);
        Self { bytes: Arc::new(Semaphore::new(ALL_BODIES)), all, agents: Mutex::default() }
    }
}

impl Queue {
    fn new(places: usize, workers: usize) -> Arc<Self> {
        let [places, workers] = [places, workers].map(Semaphore::new).map(Arc::new);
        Arc::new(Self { places, workers })
    }
}

impl Limits {
    /// Reads a body. It is `None` if the client stalls or hangs up.
    pub async fn receive(&self, mut body: Body) -> Result<Option<Received>> {
        let too_large = || Error::new(ErrorKind::Limit, "the body has over 2 MiB", "split it");
        let (mut bytes, mut room) = (Vec::new(), None::<OwnedSemaphorePermit>);
        let reading = async {
            loop {
                if (bytes.len() as u64).saturating_add(body.size_hint().lower())
                    > LARGEST_BODY as u64
                {
                    return Err(too_large());
                }
                let data = match body.frame().await {
                    Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
                    Some(Err(_)) => return Ok(false),
                    None => return Ok(true),
                };
                let taken =
                    self.bytes.clone().try_acquire_many_owned(data.len() as u32).map_err(busy)?;
                match &mut room {
                    Some(room) => room.merge(taken),
                    None => room = Some(taken),
                }
                bytes.extend_from_slice(&data);
            }
        };
        let is_whole = timeout(READ_TIME, reading).await.unwrap_or(Ok(false))?;
        Ok(is_whole.then_some(Received { bytes, _room: room }))
    }

    /// Runs work for an agent on a thread that may block, once it is that request's turn.
    pub async fn work<T: Send + 'static>(
        &self,
        agent: String,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let queues = [self.queue_of(agent), self.all.clone()];
        let mut permits = Vec::new();
        for queue in &queues {
            permits.push(queue.places.clone().try_acquire_owned().map_err(busy)?);
        }
        let deadline = tokio::time::Instant::now() + ANSWER_TIME;
        for queue in &queues {
            let turn = tokio::time::timeout_at(deadline, queue.workers.clone().acquire_owned());
            permits.push(turn.await.map_err(busy)?.map_err(busy)?);
        }
        // The permits go with the work, which goes on even if its client does not wait.
        let working = tokio::task::spawn_blocking(move || {
            let _held = (permits, queues);
            work()
        });
        match tokio::time::timeout_at(deadline, working).await {
            Ok(Ok(done)) => done,
            Ok(Err(_)) => Err(Error::new(ErrorKind::Io, "mem crashed", "please report this")),
            Err(_) => Err(Error::new(
                ErrorKind::Busy,
                "the command has not finished in 30 seconds, and may still take effect",
                "see whether another program holds the agent's lock, or its model is slow",
            )),
        }
    }

    fn queue_of(&self, agent: String) -> Arc<Queue> {
        let mut agents = self.agents.lock().unwrap_or_else(PoisonError::into_inner);
        agents.retain(|_, queue| queue.strong_count() > 0);
        agents.get(&agent).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Queue::new(MOST_REQUESTS_FOR_ONE, WORKERS_FOR_ONE);
            agents.insert(agent, Arc::downgrade(&queue));
            queue
        })
    }
}

fn busy(_: impl std::error::Error) -> Error {
    Error::new(
        ErrorKind::Busy,
        "the server has too many requests, and did nothing",
        "try again shortly",
    )
}
