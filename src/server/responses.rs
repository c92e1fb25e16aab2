//! An answer or an error as an HTTP response. The status follows the command's exit code.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::api::Answer;
use crate::error::{Error, ErrorKind};

pub(super) fn respond(Answer { json, error }: Answer) -> Response {
    with_kind(error.as_ref().map_or(StatusCode::OK, status_of), &json, error)
}

pub(super) fn failure(error: Error) -> Response {
    refusal(status_of(&error), error)
}

pub(super) fn refusal(status: StatusCode, error: Error) -> Response {
    let Answer { json, error } = Answer::failure(error);
    with_kind(status, &json, error)
}

fn with_kind(status: StatusCode, json: &Value, error: Option<Error>) -> Response {
    let mut response = json_response(status, json.to_string());
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
        _ => None,
    };
    response
        .headers_mut()
        .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
    error.iter().for_each(|error| _ = response.extensions_mut().insert(error.kind()));
    response
}

pub(super) fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.into()).into_response()
}

fn status_of(error: &Error) -> StatusCode {
    match (error.kind(), error.kind().exit_code()) {
        (ErrorKind::Unauthorized, _) => StatusCode::UNAUTHORIZED,
        (ErrorKind::Forbidden, _) => StatusCode::FORBIDDEN,
        (ErrorKind::Busy, _) => StatusCode::SERVICE_UNAVAILABLE,
        (_, 2) => StatusCode::BAD_REQUEST,
        (_, 3) => StatusCode::UNPROCESSABLE_ENTITY,
        (_, 4) => StatusCode::CONFLICT,
        (_, 5) => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
