//! The routes, and the steps that every request goes through.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use serde::Deserialize;
use serde_json::json;

use super::access;
use super::limits::Limits;
use super::log::Log;
use super::responses::{failure, json_response, refusal, respond};
use crate::api::{self, ON_AGENT, ON_TENANT, Rights, Tenant};
use crate::error::{Error, ErrorKind, Result};
use crate::mcp;
use crate::memory::Memory;
use crate::store::Root;
use crate::text::encoding::read_input;

static OPENAPI: LazyLock<String> = LazyLock::new(|| api::openapi().to_string());

pub(super) struct Shared {
    pub root: Root,
    pub port: u16,
    pub limits: Limits,
    pub log: Log,
}

/// What a route names. That of MCP has no command, and that of a tenant no agent.
#[derive(Clone, Deserialize)]
struct Place {
    tenant: String,
    agent: Option<String>,
    command: Option<String>,
}

/// What the log says of a request, as far as that has passed its checks.
#[derive(Clone, Default)]
struct Record {
    token: Option<String>,
    agent: Option<String>,
    command: Option<String>,
}

pub(super) fn router(shared: Arc<Shared>) -> Router {
    let no_route = async || {
        let hint = "/openapi.json lists the routes";
        refusal(StatusCode::NOT_FOUND, Error::usage("there is no such route", hint))
    };
    Router::new()
        .route("/healthz", get(health))
        .route("/openapi.json", get(async || json_response(StatusCode::OK, OPENAPI.as_str())))
        .route("/v1/agents/{tenant}/{agent}/{command}", any(answer))
        .route("/v1/tenants/{tenant}/{command}", any(answer))
        .route("/mcp/{tenant}/{agent}", any(answer))
        .fallback(no_route)
        .layer(middleware::from_fn_with_state(shared.clone(), admit))
        .with_state(shared)
}

async fn admit(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let (began, is_probe) = (Instant::now(), request.uri().path() == "/healthz");
    let mut response = match access::check_origin(request.headers(), shared.port) {
        Ok(()) => next.run(request).await,
        Err(error) => failure(error),
    };
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    let Record { token, agent, command } = response.extensions_mut().remove().unwrap_or_default();
    let (status, error) = (response.status(), response.extensions().get::<ErrorKind>());
    if !(is_probe && status.is_success()) {
        let (status, ms) = (status.as_u16(), began.elapsed().as_micros() as f64 / 1000.0);
        let fields = json!({"token": token, "agent": agent, "command": command, "status": status, "error": error, "ms": ms});
        shared.log.event("request", fields);
    }
    response
}

/// Fails while the store is gone or its settings are broken, since every request then would.
async fn health(State(shared): State<Arc<Shared>>) -> Response {
    match shared.root.reopen() {
        Ok(_) => json_response(StatusCode::OK, r#"{"status":"ok"}"#),
        Err(error) => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            Error::new(error.kind(), "the store does not open", "run `mem agents` on the server"),
        ),
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    place: Result<Path<Place>, PathRejection>,
    request: Request,
) -> Response {
    let mut record = Record::default();
    let answered = try_to_answer(&shared, place.ok().map(|it| it.0), request, &mut record).await;
    let redacted = |error: Error| error.map_text(|text| shared.root.redact(text));
    let mut response = answered.unwrap_or_else(|error| failure(redacted(error)));
    response.extensions_mut().insert(record);
    response
}

async fn try_to_answer(
    shared: &Shared,
    place: Option<Place>,
    request: Request,
    record: &mut Record,
) -> Result<Response> {
    let token = access::token(&shared.root, request.headers())?;
    record.token = Some(token.id.clone());
    let place = place.ok_or_else(|| {
        Error::new(ErrorKind::Name, "a name is not UTF-8", "percent-encode its UTF-8")
    })?;
    let rights = access::rights(&token, &place.tenant, place.agent.as_deref())?;
    let checked = match (&place.command, &place.agent) {
        (Some(command), Some(_)) => api::check(&ON_AGENT, command, rights),
        (Some(command), None) => api::check(&ON_TENANT, command, rights),
        (None, _) => Ok(()),
    };
    if let Some(unknown) = checked.as_ref().err().filter(|error| error.kind() == ErrorKind::Usage) {
        let unknown = unknown.clone().map_text(|text| shared.root.redact(text));
        return Ok(refusal(StatusCode::NOT_FOUND, unknown));
    }
    record.command = Some(place.command.clone().unwrap_or_else(|| "mcp".to_owned()));
    checked?;
    if request.method() != Method::POST {
        let error = Error::usage("this route takes only POST", "send a POST with a JSON object");
        return Ok(([(header::ALLOW, "POST")], refusal(StatusCode::METHOD_NOT_ALLOWED, error))
            .into_response());
    }
    let (head, body) = request.into_parts();
    let Some(mut received) = shared.limits.receive(body).await? else {
        let error = Error::usage("the body did not arrive in 10 seconds", "send it again");
        return Ok(refusal(StatusCode::REQUEST_TIMEOUT, error));
    };
    let (root, caller) = (shared.root.clone(), access::caller(&token));
    let queue = format!("{}/{}", place.tenant, place.agent.as_deref().unwrap_or_default());
    let work = move || {
        let request = Request::from_parts(head, std::mem::take(&mut received.bytes));
        let done = carry_out(&root.reopen()?, &place, (rights, caller), request);
        drop(received);
        done
    };
    let (agent, response) = shared.limits.work(queue, work).await?;
    record.agent = agent;
    Ok(response)
}

/// Returns the response, and the agent's name if that has passed the guard.
fn carry_out(
    root: &Root,
    place: &Place,
    (rights, caller): (Rights, String),
    request: Request<Vec<u8>>,
) -> Result<(Option<String>, Response)> {
    let command = place.command.as_deref();
    let Some(agent) = &place.agent else {
        let (tenant, body) = (
            Tenant::new(root.clone(), &place.tenant, rights, Some(caller)),
            read_input(request.body())?,
        );
        return Ok((
            None,
            respond(api::run(&ON_TENANT, command.unwrap_or_default(), &body, rights, tenant)?),
        ));
    };
    let name = format!("{}/{agent}", place.tenant);
    let agent = Memory::open(root, &name.parse()?)?.agent.with_actor("http").with_caller(caller);
    // An agent's token is what a model may be given.
    let agent = if rights.owns { agent } else { agent.for_model() };
    let answered = match command {
        Some(command) => read_input(request.body()).and_then(|body| {
            api::run(&ON_AGENT, command, &body, rights, Memory { agent: agent.clone() })
                .map(respond)
        }),
        None => mcp::answer_http(&agent, !rights.changes, request.map(Into::into))
            .map(|it| it.map(Body::from)),
    };
    Ok((Some(name), answered.unwrap_or_else(|error| failure(agent.without_secrets(error)))))
}
