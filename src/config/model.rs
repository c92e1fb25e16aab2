//! The `model` setting: which language model gives judgement, and how much it may spend.

use std::net::IpAddr;
use std::time::Duration;

use serde::Deserialize;
use serde_yaml::Value;
use strum::{EnumString, IntoStaticStr};

use super::file::SettingsFile;
use super::values::{Count, Switch, Timeout, list, setting, text};
use crate::error::Result;

/// A language model and its limits, with defaults filled in.
#[derive(Debug, Clone)]
pub struct ModelSettings {
    pub provider: Provider,
    /// The longest wait for one answer, retries included.
    pub timeout: Duration,
    /// The most calls in one run.
    pub max_calls: usize,
    /// The most tokens in one run, input and output together.
    pub max_tokens: usize,
    /// The size to which input is chunked.
    pub context_tokens: usize,
    /// The longest answer, with the thinking before it.
    pub max_output_tokens: usize,
    /// How hard a server's model is to think, if the owner says.
    #[cfg_attr(not(feature = "http-models"), allow(dead_code, reason = "only servers take it"))]
    pub effort: Option<Effort>,
    /// Whether facts are extracted from conversations.
    pub extract: bool,
}

/// How hard a model thinks. Not every server has every level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Effort {
    /// Whatever the model does unasked.
    Default,
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// How a model is reached.
#[derive(Debug, Clone)]
pub enum Provider {
    Server(Server),
    /// A program and its arguments.
    Command {
        program: String,
        arguments: Vec<String>,
    },
}

/// A model behind an HTTP API.
#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "http-models"), allow(dead_code, reason = "still checked, never called"))]
pub struct Server {
    pub api: Api,
    pub name: String,
    /// Holds no credentials and ends in no slash.
    pub base_url: String,
    /// The environment variable that holds the key; `None` sends no key.
    pub api_key_env: Option<String>,
}

/// The protocol that a server speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    OpenAi,
}

/// `model` as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`key: value` pairs: `provider` and `name`, or `command`")]
pub(super) struct RawModel {
    provider: Option<ProviderName>,
    name: Option<ModelName>,
    base_url: Option<BaseUrl>,
    api_key_env: Option<Variable>,
    command: Option<CommandLine>,
    timeout: Option<Timeout>,
    max_calls: Option<Count>,
    max_tokens: Option<Count>,
    context_tokens: Option<Count>,
    max_output_tokens: Option<Count>,
    effort: Option<EffortName>,
    extract: Option<Switch>,
}

setting!(ProviderName(Api), "anthropic, or openai for any compatible server", api);
setting!(EffortName(Effort), "none, minimal, low, medium, high, xhigh, max or default", |value| {
    value.as_str()?.parse().ok()
});
setting!(ModelName(String), "a model's name", |value| non_empty(text(value)?.trim()));
setting!(
    BaseUrl(String),
    "an address such as http://localhost:11434/v1, with no password or query",
    base_url
);
setting!(Variable(String), "a variable's name in capitals, not a key", variable);
setting!(CommandLine(Vec<String>), "a list such as [claude, -p]", |value| list(value, argument));

impl RawModel {
    /// Checks that the keys fit together, and fills in the defaults.
    pub fn resolve(self, file: &SettingsFile) -> Result<ModelSettings> {
        let provider = match (
            self.command,
            self.provider,
            self.name,
            self.base_url,
            self.api_key_env,
        ) {
            (Some(line), None, None, None, None) => command(line, file)?,
            (Some(_), ..) => {
                let expected =
                    "no `provider`, `name`, `base_url` or `api_key_env`, or else remove `command`";
                return Err(file.invalid("model", expected));
            }
            (None, Some(api), Some(name), base_url, variable) => {
                Provider::Server(Server::new(api.0, name.0, base_url, variable))
            }
            (None, ..) => {
                let expected = "`provider` (anthropic or openai) and `name`, or a `command`";
                return Err(file.invalid("model", expected));
            }
        };
        // Ollama's window is 4,096 tokens by default, and it silently drops what does not fit.
        let (context, output) = match &provider {
            Provider::Server(server) if server.api == Api::OpenAi && server.is_local() => {
                (2_500, 1_200)
            }
            _ => (8_000, 4_000),
        };
        let count_or = |count: Option<Count>, default| count.map_or(default, |count| count.0);
        let max_tokens = count_or(self.max_tokens, 200_000);
        Ok(ModelSettings {
            provider,
            timeout: self.timeout.map_or(Duration::from_secs(300), |timeout| timeout.0),
            max_calls: count_or(self.max_calls, 20),
            max_tokens,
            // A low `max_tokens` lowers these defaults, or no call would fit under it.
            context_tokens: count_or(self.context_tokens, max_tokens.div_ceil(2).min(context)),
            max_output_tokens: count_or(self.max_output_tokens, max_tokens.div_ceil(4).min(output)),
            effort: self.effort.map(|effort| effort.0),
            extract: self.extract.is_some_and(|extract| extract.0),
        })
    }
}

impl Server {
    fn new(api: Api, name: String, base_url: Option<BaseUrl>, variable: Option<Variable>) -> Self {
        let (home, usual_variable) = api.home();
        let base_url = base_url.map_or_else(|| home.to_owned(), |url| url.0);
        let mut server = Self { api, name, base_url, api_key_env: variable.map(|name| name.0) };
        // A provider's key goes to another server only if the owner says so.
        if server.is_providers_own() {
            server.api_key_env.get_or_insert_with(|| usual_variable.to_owned());
        }
        server
    }

    /// Tells whether this is Anthropic's or OpenAI's own service.
    pub fn is_providers_own(&self) -> bool {
        let (home, _) = self.api.home();
        self.base_url.trim_end_matches("/v1") == home
    }

    /// Tells whether the server is on this machine.
    pub fn is_local(&self) -> bool {
        host_of(&self.base_url).is_some_and(|host| {
            host.eq_ignore_ascii_case("localhost")
                || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
        })
    }
}

impl Api {
    /// Returns the provider's own address, and the variable in which its key usually is.
    fn home(self) -> (&'static str, &'static str) {
        match self {
            Self::Anthropic => ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
            Self::OpenAi => ("https://api.openai.com", "OPENAI_API_KEY"),
        }
    }
}

fn command(CommandLine(words): CommandLine, file: &SettingsFile) -> Result<Provider> {
    let is_program = |word: &String| {
        !word.is_empty() && (!word.contains(char::is_whitespace) || file.resolve(word).exists())
    };
    let mut words = words.into_iter();
    let mut program = words.next().filter(is_program).ok_or_else(|| {
        file.invalid("model.command", "a list such as [claude, -p]; no shell splits it")
    })?;
    if program.contains('/') {
        program = file.resolve(&program).to_string_lossy().into_owned();
    }
    Ok(Provider::Command { program, arguments: words.collect() })
}

/// YAML reads a bare `true` or `false` as a boolean.
fn argument(value: &Value) -> Option<String> {
    text(value).or_else(|| Some(value.as_bool()?.to_string()))
}

fn api(value: &Value) -> Option<Api> {
    match value.as_str()?.to_ascii_lowercase().as_str() {
        "anthropic" => Some(Api::Anthropic),
        "openai" => Some(Api::OpenAi),
        _ => None,
    }
}

fn base_url(value: &Value) -> Option<String> {
    let url = value.as_str()?.trim().trim_end_matches('/');
    let is_plain = url.chars().all(|c| c.is_ascii_graphic() && !matches!(c, '@' | '?' | '#'));
    (is_plain && host_of(url).is_some()).then(|| url.to_owned())
}

fn host_of(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let host = match rest.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?.0,
        None => rest.split([':', '/']).next()?,
    };
    (!host.is_empty()).then_some(host)
}

/// Errors quote this name, so a key that was pasted in its place must not pass for one.
fn variable(value: &Value) -> Option<String> {
    let is_name = |name: &String| name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    non_empty(&text(value)?).filter(is_name)
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Settings;

    fn file(yaml: &str) -> SettingsFile {
        SettingsFile::parse("/store/mem.yaml".into(), yaml.as_bytes()).unwrap()
    }

    fn read(model: &str) -> Result<ModelSettings> {
        Ok(Settings::of_store(&file(&format!("model: {model}")))?.model.unwrap())
    }

    fn server(model: &str) -> Server {
        match read(model).unwrap().provider {
            Provider::Server(server) => server,
            command => panic!("{command:?}"),
        }
    }

    #[test]
    fn a_providers_usual_key_goes_only_to_that_provider() {
        let key = |rest: &str| server(&format!("{{name: m, provider: {rest}}}")).api_key_env;
        assert_eq!(key("anthropic").unwrap(), "ANTHROPIC_API_KEY");
        assert_eq!(
            key("openai, base_url: 'https://api.openai.com/v1/'").unwrap(),
            "OPENAI_API_KEY"
        );
        assert_eq!(key("openai, base_url: 'https://api.openai.com.example/v1'"), None);
        assert_eq!(key("openai, base_url: 'https://a.example', api_key_env: K_2").unwrap(), "K_2");
    }

    #[test]
    fn local_servers_are_told_by_their_host() {
        let hosts = ["localhost:1/v1", "127.0.0.1", "[::1]:80", "localhost.example", "127.example"];
        let is_local = |host| {
            server(&format!("{{provider: openai, name: m, base_url: 'http://{host}'}}")).is_local()
        };
        assert_eq!(hosts.map(is_local), [true, true, true, false, false]);
    }

    #[test]
    fn limits_have_defaults_under_which_a_call_fits() {
        let sizes = |model| read(model).map(|m| (m.context_tokens, m.max_output_tokens)).unwrap();
        assert_eq!(sizes("{command: [a]}"), (8_000, 4_000));
        assert_eq!(sizes("{command: [a], max_tokens: 4000}"), (2_000, 1_000));
        assert_eq!(sizes("{command: [a], context_tokens: 9, max_output_tokens: 7}"), (9, 7));
        assert_eq!(sizes("{provider: openai, name: m, base_url: 'http://localhost'}").0, 2_500);
        assert!(!read("{command: [a]}").unwrap().extract);
        assert!(read("{command: [a], extract: true}").unwrap().extract);
    }

    #[test]
    fn a_commands_path_starts_at_the_settings_file() {
        let Provider::Command { program, arguments } =
            read("{command: [bin/ask, 3, true]}").unwrap().provider
        else {
            panic!("not a command");
        };
        assert_eq!((program.as_str(), arguments.join(" ").as_str()), ("/store/bin/ask", "3 true"));
    }

    #[test]
    fn an_agent_can_switch_the_model_off() {
        let store = Settings::of_store(&file("model: {command: [a]}")).unwrap();
        assert!(store.overridden_by(&file("format: 1")).unwrap().model.is_some());
        assert!(store.overridden_by(&file("model: null")).unwrap().model.is_none());
    }

    #[test]
    fn mistakes_are_located_and_never_quote_a_value() {
        for (line, hint) in [
            ("api_key: hunter2", "api_key_env"),
            ("api_key=hunter2:", "api_key_env"),
            ("api_key_env: sk_hunter2", "not a key"),
            ("base_url: https://me:hunter2@a.example", "no password"),
            ("base_url: localhost:11434", "http://"),
            ("timout: 5", "did you mean `timeout`?"),
            ("timeout: soon", "90s"),
            ("max_calls: 0", "above zero"),
            ("effort: hunter2", "low, medium"),
            ("extract: maybe", "true or false"),
        ] {
            let error = read(&format!("\n  provider: openai\n  name: m\n  {line}")).unwrap_err();
            assert!(error.to_string().starts_with("/store/mem.yaml:4: "), "{error}");
            assert!(error.hint().contains(hint), "{error:?}");
            assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
        }
        for (model, hint) in [
            ("{provider: ollama, name: m}", "openai for any compatible server"),
            ("{provider: openai}", "`name`"),
            ("{command: claude -p}", "a list"),
            ("{command: []}", "a list"),
            ("{command: [a], name: m}", "remove `command`"),
            ("hunter2", "`key: value`"),
            ("'a, expected hunter2'", "`key: value`"),
        ] {
            let error = read(model).unwrap_err();
            assert!(error.hint().contains(hint), "{error:?}");
            assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
        }
    }
}
