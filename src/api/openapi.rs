//! The OpenAPI document, made from the table of commands and their Rust types.
//!
//! Each operation lists its forms under `x-forms`, from which the clients' methods are generated.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::form::Form;
use super::table::{ON_AGENT, ON_TENANT};
use crate::error::{Error, Warning};

/// What every answer has.
#[derive(JsonSchema, serde::Serialize)]
struct Outcome {
    /// After a change, its id in the history.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    /// The ids under which the change waits for a person, if it does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    proposed: Vec<String>,
    /// What the caller should know, though the request went through.
    warnings: Vec<Warning>,
}

/// The answer to a request that failed. It also has any part that succeeded.
#[derive(JsonSchema, serde::Serialize)]
struct Failure {
    error: Error,
    warnings: Vec<Warning>,
}

struct Generators {
    arguments: SchemaGenerator,
    results: SchemaGenerator,
}

pub(crate) fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    let mut generators = Generators {
        arguments: settings.clone().into_generator(),
        results: settings.for_serialize().into_generator(),
    };
    let mut paths = Map::new();
    paths.extend(generators.paths(("/v1/agents/{tenant}/{agent}", ""), &ON_AGENT));
    paths.extend(generators.paths(("/v1/tenants/{tenant}", "tenant-"), &ON_TENANT));
    let mut schemas = generators.results.take_definitions(true);
    schemas.extend(generators.arguments.take_definitions(true));
    schemas.sort_keys();
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "mem",
            "version": env!("CARGO_PKG_VERSION"),
            "description": env!("CARGO_PKG_DESCRIPTION"),
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    });
    plain_descriptions(&mut document);
    document
}

impl Generators {
    /// `owner` goes before each operation's id, since an agent and a tenant can have the same command.
    fn paths<S>(
        &mut self,
        (prefix, owner): (&str, &str),
        forms: &[Form<S>],
    ) -> Vec<(String, Value)> {
        let names = prefix.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        let parameters: Vec<Value> = names.map(parameter).collect();
        let path = |forms: &[Form<S>]| {
            let mut item = json!({"parameters": parameters, "post": self.operation(forms)});
            item["post"]["operationId"] = format!("{owner}{}", forms[0].command).into();
            (format!("{prefix}/{}", forms[0].command), item)
        };
        forms.chunk_by(|a, b| a.command == b.command).map(path).collect()
    }

    fn operation<S>(&mut self, forms: &[Form<S>]) -> Value {
        let mut arguments = (forms[0].arguments)(&mut self.arguments).to_value();
        if forms.iter().any(|form| form.is_confirmable) {
            let about = "Go ahead even if that destroys a suspected secret for good";
            arguments["properties"]["yes"] = json!({"description": about, "type": "boolean"});
        }
        let (mut results, mut described, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for form in forms {
            let result = (form.result)(&mut self.results);
            let with = form.selector.map(|field| format!("With `{field}`: ")).unwrap_or_default();
            let token = if form.needs.owns { " It takes a tenant's token." } else { "" };
            lines.push(format!("{with}{}{token}", form.summary));
            described.push(json!({
                "method": form.method,
                "selector": form.selector,
                "summary": form.summary,
                "confirmable": form.is_confirmable,
                "changes": form.needs.changes,
                "token": if form.needs.owns { "tenant" } else { "agent" },
                "result": result,
            }));
            if !results.contains(&result) {
                results.push(result);
            }
        }
        let result = if let [one] = &results[..] { json!(one) } else { json!({"anyOf": results}) };
        let result = json!({"allOf": [result, self.results.subschema_for::<Outcome>()]});
        let content = |schema: Value| json!({"application/json": {"schema": schema}});
        let failure = content(self.results.subschema_for::<Failure>().to_value());
        json!({
            "summary": forms[0].summary,
            "description": lines.join("\n\n"),
            "requestBody": {"content": content(arguments)},
            "responses": {
                "200": {"description": "The command's JSON object.", "content": content(result)},
                "default": {"description": "A failure.", "content": failure},
            },
            "x-forms": described,
        })
    }
}

/// Takes rustdoc's links and line breaks out of the descriptions.
fn plain_descriptions(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if let Some(Value::String(text)) = fields.get_mut("description") {
                let paragraphs = text.split("\n\n").map(|it| it.replace('\n', " "));
                *text = Vec::from_iter(paragraphs).join("\n\n");
                *text = text.replace("[`crate::", "`").replace("[`", "`").replace("`]", "`");
            }
            fields.values_mut().for_each(plain_descriptions);
        }
        Value::Array(items) => items.iter_mut().for_each(plain_descriptions),
        _ => {}
    }
}
