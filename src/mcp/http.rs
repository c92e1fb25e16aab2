//! Streamable HTTP. There are no sessions, so a restart or another server loses nothing.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::handler::Handler;
use crate::agent::Agent;
use crate::error::{Error, Result};

/// No answer is a stream, so one that is not whole by then asks for what is not offered.
const PATIENCE: Duration = Duration::from_secs(1);

/// Answers one request, whose token and origin have been checked. It blocks.
pub(crate) fn answer_http(
    agent: &Agent,
    read_only: bool,
    request: Request<Bytes>,
) -> Result<Response<Bytes>> {
    let query = request.uri().query().unwrap_or_default();
    let is_structured = query.split('&').any(|it| ["structured", "structured=true"].contains(&it));
    let handler = Handler::new(agent, read_only, is_structured);
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
    // The handler blocks, so its tasks must run on this thread and not on the server's.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    runtime.map_err(|cause| Error::io("start", "a runtime", &cause))?.block_on(async {
        let (head, body) = service.handle(request.map(Full::new)).await.into_parts();
        match tokio::time::timeout(PATIENCE, body.collect()).await {
            Ok(Ok(body)) => Ok(Response::from_parts(head, body.to_bytes())),
            Err(_) => {
                Err(Error::usage("this server sends no notifications", "ask again when needed"))
            }
        }
    })
}
