//! One form of a command: what selects it, who may use it, and what it runs.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::body::{self, Fields};
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::text::visible::excerpt;

/// A command's JSON object.
pub struct Answer {
    pub json: Value,
    /// The failure that it reports, beside any part that succeeded.
    pub error: Option<Error>,
}

impl Answer {
    pub(crate) fn failure(error: Error) -> Self {
        Self { json: json!({"warnings": [], "error": error}), error: Some(error) }
    }
}

/// What a caller may do, or what a form takes.
#[derive(Clone, Copy)]
pub(crate) struct Rights {
    pub changes: bool,
    /// Whether it is the owner, and not one agent.
    pub owns: bool,
}

impl Rights {
    pub const READ: Self = Self { changes: false, owns: false };
    pub const WRITE: Self = Self { changes: true, owns: false };
    pub const OWNER_READ: Self = Self { changes: false, owns: true };
    pub const ALL: Self = Self { changes: true, owns: true };

    pub(super) fn allow(self, needed: Self, what: &str) -> Result<()> {
        let (fault, hint) = if needed.owns && !self.owns {
            ("takes a tenant's token", "create one with `mem token create --tenant`")
        } else if needed.changes && !self.changes {
            ("changes memory, and this token is read-only", "use a token that may write")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Forbidden, format!("{what} {fault}"), hint))
    }
}

/// What a command works on.
pub(crate) trait Subject: 'static {
    /// Returns itself with the owner's order that a change may destroy a suspected secret.
    fn confirmed(self) -> Self;
}

type Run<S> = dyn Fn(Fields, &S) -> Result<Answer> + Send + Sync;

pub(crate) struct Form<S> {
    pub command: &'static str,
    /// The field that asks for this form, unless it is the plain one.
    pub selector: Option<&'static str>,
    /// The clients' method, as in `update(replace!, text!) -batch`: its positional parameters, with
    /// a `!` on those that only this form requires, and then the fields that it has no use for.
    pub method: &'static str,
    pub summary: &'static str,
    pub needs: Rights,
    /// Whether it takes `yes`, as the order to destroy a suspected secret.
    pub is_confirmable: bool,
    /// Tells whether these fields make it change nothing, as `dry_run` does.
    only_reads: Option<fn(&Fields) -> bool>,
    pub arguments: fn(&mut SchemaGenerator) -> Schema,
    pub result: fn(&mut SchemaGenerator) -> Schema,
    run: Box<Run<S>>,
}

impl<S: Subject> Form<S> {
    /// `route` is the command, and then any selector: `forget everything`.
    pub fn new<A: DeserializeOwned + JsonSchema + 'static, T: Serialize + JsonSchema + 'static>(
        (route, method, needs): (&'static str, &'static str, Rights),
        summary: &'static str,
        run: fn(A, &S) -> Result<Outcome<T>>,
    ) -> Self {
        Self::failing((route, method, needs), summary, run, |_| None)
    }

    /// Returns a form whose result may report a failure.
    pub fn failing<
        A: DeserializeOwned + JsonSchema + 'static,
        T: Serialize + JsonSchema + 'static,
    >(
        (route, method, needs): (&'static str, &'static str, Rights),
        summary: &'static str,
        run: fn(A, &S) -> Result<Outcome<T>>,
        error_of: fn(&T) -> Option<Error>,
    ) -> Self {
        let mut words = route.split(' ');
        Self {
            command: words.next().unwrap_or(route),
            selector: words.next(),
            method,
            summary,
            needs,
            is_confirmable: false,
            only_reads: None,
            arguments: A::json_schema,
            result: SchemaGenerator::subschema_for::<T>,
            run: Box::new(move |fields, subject| {
                let outcome = run(body::arguments(fields)?, subject)?;
                let (mut json, error) = (json!(outcome), error_of(&outcome.value));
                error.iter().for_each(|error| json["error"] = json!(error));
                Ok(Answer { json, error })
            }),
        }
    }

    pub fn reading_if(self, test: fn(&Fields) -> bool) -> Self {
        Self { only_reads: Some(test), ..self }
    }

    pub fn confirmable(self) -> Self {
        Self { is_confirmable: true, ..self }
    }
}

impl<S> Form<S> {
    /// Returns what it takes with these fields, or at the least while they are not known.
    fn needs_for(&self, fields: Option<&Fields>) -> Rights {
        let only_reads = self.only_reads.is_some_and(|test| fields.is_none_or(test));
        Rights { changes: self.needs.changes && !only_reads, ..self.needs }
    }
}

/// Refuses a command that does not exist, or of which the caller may use no form. This needs no body.
pub(crate) fn check<S>(forms: &[Form<S>], command: &str, rights: Rights) -> Result<()> {
    let own = forms.iter().filter(|form| form.command == command);
    let verdicts = own.map(|form| rights.allow(form.needs_for(None), &format!("`{command}`")));
    verdicts.reduce(Result::or).unwrap_or_else(|| {
        let mut known: Vec<&str> = forms.iter().map(|form| form.command).collect();
        known.dedup();
        let message = format!("there is no command `{}` here", excerpt(command, 40));
        Err(Error::usage(message, format!("use one of: {}", known.join(", "))))
    })
}

pub(crate) fn run<S: Subject>(
    forms: &[Form<S>],
    command: &str,
    body: &str,
    rights: Rights,
    mut subject: S,
) -> Result<Answer> {
    check(forms, command, rights)?;
    let mut fields = body::fields(body)?;
    let own = || forms.iter().filter(|form| form.command == command);
    let is_given = |name: &&str| fields.get(*name).is_some_and(|value| *value != false);
    let given: Vec<&str> = own().filter_map(|form| form.selector).filter(is_given).collect();
    if let [first, second, ..] = given[..] {
        return Err(Error::usage(
            format!("`{first}` and `{second}` are both given"),
            "leave one out",
        ));
    }
    let Some(form) = own().find(|form| form.selector == given.first().copied()) else {
        return Err(Error::usage(format!("`{command}` lacks its arguments"), "see /openapi.json"));
    };
    let with = form.selector.map(|field| format!(" with `{field}`")).unwrap_or_default();
    rights.allow(form.needs_for(Some(&fields)), &format!("`{command}`{with}"))?;
    if form.is_confirmable && fields.remove("yes").is_some_and(|yes| yes == true) {
        rights.allow(Rights::ALL, "`yes`")?;
        subject = subject.confirmed();
    }
    (form.run)(fields, &subject)
}
