//! The routes, and what every request and response passes through.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::FormRejection;
use axum::extract::{DefaultBodyLimit, Form, Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use serde::Deserialize;

use super::access::Verdict;
use super::link::Fields;
use super::pages::{self, overview, shell};
use super::request::AgentRequest;
use super::shared::SharedState;
use super::tab::Tab;
use super::{actions, feedback};
use crate::error::Result;

/// Far above any cap on a fact or a state, so that the transaction is what explains an excess.
const LARGEST_FORM: usize = 1024 * 1024;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    // Under `no-referrer`, a browser would send this page's own forms with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

#[derive(Deserialize)]
struct Place {
    tenant: String,
    agent: String,
    tab: Option<String>,
    action: Option<String>,
}

pub(super) fn router(shared: Arc<SharedState>) -> Router {
    Router::new()
        .route("/", get(overview))
        .route("/agents/{tenant}/{agent}", get(page))
        // A page is also asked for with a form, which may be too long or too private for an address.
        .route("/agents/{tenant}/{agent}/{tab}", get(page).post(page_for_form))
        .route("/agents/{tenant}/{agent}/{tab}/{action}", post(act))
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css")))
        .route(
            "/script.js",
            asset("text/javascript; charset=utf-8", include_str!("assets/script.js")),
        )
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .fallback(async |State(shared): State<Arc<SharedState>>| shell::not_found(&shared))
        .layer(DefaultBodyLimit::max(LARGEST_FORM))
        .layer(middleware::from_fn_with_state(shared.clone(), admit))
        .with_state(shared)
}

fn asset(kind: &'static str, text: &'static str) -> MethodRouter<Arc<SharedState>> {
    get(async move || ([(header::CONTENT_TYPE, kind)], text))
}

async fn admit(State(shared): State<Arc<SharedState>>, request: Request, next: Next) -> Response {
    let query =
        Query::try_from_uri(request.uri()).map_or_else(|_| Fields::default(), |query| query.0);
    let mut response = match shared.access.judge(request.headers(), &query) {
        // Plain text, since a page would have the token in its links.
        Verdict::Refuse(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        Verdict::GiveToken => Redirect::to(&shared.link("/").address()).into_response(),
        Verdict::Admit if shared.is_read_only && is_action(&request) => {
            let reason = "This dashboard was started for looking only, so nothing was changed.";
            shell::failure(&shared, StatusCode::FORBIDDEN, "Read-only", reason)
        }
        Verdict::Admit => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Tells whether a request may change something: it is sent to any address but that of the context.
fn is_action(request: &Request) -> bool {
    let parts: Vec<&str> = request.uri().path().split('/').collect();
    !request.method().is_safe() && !matches!(parts[..], ["", "agents", _, _, "context"])
}

async fn overview(
    State(shared): State<Arc<SharedState>>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    blocking(shared, move |shared| overview::show(shared, &query, &headers)).await
}

async fn page(
    State(shared): State<Arc<SharedState>>,
    Path(place): Path<Place>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    blocking(shared, move |shared| {
        with_request(shared, &place, &query, |request| {
            Ok(shell::unchanged(&headers, request.version).unwrap_or_else(|| pages::show(&request)))
        })
    })
    .await
}

async fn page_for_form(
    shared: State<Arc<SharedState>>,
    place: Path<Place>,
    headers: HeaderMap,
    form: Result<Form<Fields>, FormRejection>,
) -> Response {
    match fields_of(form) {
        Ok(form) => page(shared, place, Query(form), headers).await,
        Err(refusal) => refusal.into_response(),
    }
}

fn fields_of(form: Result<Form<Fields>, FormRejection>) -> Result<Fields, (StatusCode, String)> {
    match form {
        // Browsers send every line break of a form as CRLF.
        Ok(Form(form)) => Ok(form.converted(|_, value| Some(value.replace("\r\n", "\n")))),
        // Some clients give a form without fields no type.
        Err(FormRejection::InvalidFormContentType(_)) => Ok(Fields::default()),
        Err(it) if it.status() == StatusCode::PAYLOAD_TOO_LARGE => Err((
            it.status(),
            "That is too long: a form can hold 1 MB. Shorten it and try again.".to_owned(),
        )),
        Err(it) => Err((it.status(), it.body_text())),
    }
}

async fn act(
    State(shared): State<Arc<SharedState>>,
    Path(place): Path<Place>,
    Query(query): Query<Fields>,
    form: Result<Form<Fields>, FormRejection>,
) -> Response {
    let form = match fields_of(form) {
        Ok(form) => form,
        Err(refusal) => return refusal.into_response(),
    };
    blocking(shared, move |shared| {
        let action = place.action.as_deref().unwrap_or_default();
        with_request(shared, &place, &query, |request| actions::run(request, action, &form))
    })
    .await
}

fn with_request(
    shared: &SharedState,
    place: &Place,
    query: &Fields,
    answer: impl FnOnce(AgentRequest<'_>) -> Result<Response>,
) -> Result<Response> {
    let name = format!("{}/{}", place.tenant, place.agent).parse();
    let (Ok(name), Some(tab)) = (name, place.tab.as_deref().map_or(Some(Tab::Facts), Tab::named))
    else {
        return Ok(shell::not_found(shared));
    };
    let root = shared.root()?;
    let Some(agent) = shared.scope.open(&root, &name).transpose()? else {
        let reason = "This dashboard was started for other agents than that one.";
        return Ok(shell::failure(shared, StatusCode::FORBIDDEN, "Out of reach", reason));
    };
    // A slip in an address must not be a way to create an agent.
    let is_known = agent.settings.path.is_some()
        || agent.folder()?.is_some()
        || shared.scope.first_agent(&root).as_ref() == Some(&name);
    if !is_known {
        return Ok(shell::not_found(shared));
    }
    answer(AgentRequest::new(shared, name, agent, tab, query)?)
}

/// Runs work that reads files or waits for a lock on a thread of its own.
async fn blocking(
    shared: Arc<SharedState>,
    work: impl FnOnce(&SharedState) -> Result<Response> + Send + 'static,
) -> Response {
    let answer = tokio::task::spawn_blocking(move || {
        work(&shared).unwrap_or_else(|error| {
            let reason = shell::without_secrets(&shared, &feedback::explain(&error));
            shell::failure(&shared, feedback::status_of(&error), "This cannot be shown", &reason)
        })
    });
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
