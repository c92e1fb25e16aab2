//! The `model` setting: which language model gives judgement, and how much it may spend.

use std::net::IpAddr;
use std::time::Duration;

use super::node::Node;
use crate::error::{Error, ErrorKind, Result};

const SERVER_KEYS: [&str; 4] = ["provider", "name", "base_url", "api_key_env"];
const COMMON_KEYS: [&str; 7] = [
    "command",
    "timeout",
    "max_calls",
    "max_tokens",
    "context_tokens",
    "max_output_tokens",
    "extract",
];
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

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
    /// The longest answer.
    pub max_output_tokens: usize,
    /// Whether facts are extracted from conversations.
    pub extract: bool,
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

impl ModelSettings {
    pub(super) fn read(node: &Node<'_>) -> Result<Self> {
        refuse_inline_key(node)?;
        node.allow_keys(&[&SERVER_KEYS[..], &COMMON_KEYS].concat())?;
        let provider = match node.get("command") {
            Some(command) => match SERVER_KEYS.iter().find_map(|key| node.get(key)) {
                Some(other) => return Err(other.expected("no value, or else remove `command`")),
                None => read_command(&command)?,
            },
            None => Provider::Server(Server::read(node)?),
        };
        // Ollama's window is 4,096 tokens by default, and it drops what overflows without a word.
        let (context, output) = match &provider {
            Provider::Server(server) if server.api == Api::OpenAi && server.is_local() => {
                (2_500, 1_200)
            }
            _ => (8_000, 4_000),
        };
        let timeout = node.get("timeout");
        let timeout = timeout.map(|node| node.parsed("a time such as 90s or 2m, up to 24h", span));
        let max_tokens = count_at(node, "max_tokens")?.unwrap_or(200_000);
        Ok(Self {
            provider,
            timeout: timeout.transpose()?.unwrap_or(Duration::from_secs(300)),
            max_calls: count_at(node, "max_calls")?.unwrap_or(20),
            max_tokens,
            // A low cap on the run pulls these defaults down, or no call would fit under it.
            context_tokens: count_at(node, "context_tokens")?
                .unwrap_or(max_tokens.div_ceil(2).min(context)),
            max_output_tokens: count_at(node, "max_output_tokens")?
                .unwrap_or(max_tokens.div_ceil(4).min(output)),
            extract: node.get("extract").map(|node| node.flag()).transpose()?.unwrap_or(false),
        })
    }
}

impl Server {
    fn read(node: &Node<'_>) -> Result<Self> {
        let incomplete =
            || node.expected("`provider` (anthropic or openai) and `name`, or a `command`");
        let provider = node.get("provider").ok_or_else(incomplete)?;
        let api =
            provider.parsed("anthropic, or openai for any compatible server", |text| match text
                .to_ascii_lowercase()
                .as_str()
            {
                "anthropic" => Some(Api::Anthropic),
                "openai" => Some(Api::OpenAi),
                _ => None,
            })?;
        let name = node.get("name").ok_or_else(incomplete)?;
        let name = name.parsed("a model's name", |text| non_blank(text.trim()))?;
        let (home, usual_variable) = api.home();
        let wanted = "an address such as http://localhost:11434/v1, with no password or query";
        let base_url = node.get("base_url").map(|node| node.parsed(wanted, base_url));
        let mut server = Self {
            api,
            name,
            base_url: base_url.transpose()?.unwrap_or_else(|| home.to_owned()),
            api_key_env: None,
        };
        server.api_key_env = match node.get("api_key_env") {
            Some(node) => Some(node.parsed("a variable's name in capitals, not a key", variable)?),
            // A provider's key goes to another server only if the owner says so.
            None => server.is_providers_own().then(|| usual_variable.to_owned()),
        };
        Ok(server)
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

fn refuse_inline_key(node: &Node<'_>) -> Result<()> {
    let names = ["api_key", "api-key", "apikey", "apiKey", "key", "token"];
    let Some(key) = names.iter().find_map(|name| node.get(name)) else {
        return Ok(());
    };
    Err(Error::new(
        ErrorKind::Settings,
        format!("{}: an API key does not belong in the settings", key.place()),
        "put it in an environment variable, and name that variable in `api_key_env`",
    ))
}

fn read_command(node: &Node<'_>) -> Result<Provider> {
    let no_list = || node.expected("a list such as [claude, -p]; no shell splits it");
    let items = node.items();
    let (first, rest) = items.split_first().ok_or_else(no_list)?;
    // YAML reads a bare `true` or `false` as a flag.
    let word = |item: &Node<'_>| item.text().or_else(|_| item.flag().map(|flag| flag.to_string()));
    let mut program = word(first)?;
    if program.contains(char::is_whitespace) && !first.path()?.exists() || program.is_empty() {
        return Err(no_list());
    }
    if program.contains('/') {
        program = first.path()?.to_string_lossy().into_owned();
    }
    Ok(Provider::Command { program, arguments: rest.iter().map(word).collect::<Result<_>>()? })
}

fn count_at(parent: &Node<'_>, key: &str) -> Result<Option<usize>> {
    let count = |text: &str| text.replace('_', "").parse().ok().filter(|count| *count > 0);
    parent.get(key).map(|node| node.parsed("a whole number above zero", count)).transpose()
}

/// Reads `90`, `90s`, `2m` or `1h`.
fn span(text: &str) -> Option<Duration> {
    let span = Duration::try_from_secs_f64(super::units::seconds(text)?).ok()?;
    (!span.is_zero() && span <= LONGEST_TIMEOUT).then_some(span)
}

fn base_url(text: &str) -> Option<String> {
    let url = text.trim().trim_end_matches('/');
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
fn variable(text: &str) -> Option<String> {
    non_blank(text).filter(|_| text.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_')))
}

fn non_blank(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Settings, SettingsFile};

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
    fn spans() {
        let seconds = |text| span(text).map(|span| span.as_secs_f64());
        assert_eq!(
            ["90", "0.5s", "2m", "1 hour"].map(seconds),
            [90.0, 0.5, 120.0, 3600.0].map(Some)
        );
        assert_eq!(["0", "-1", "inf", "1e99", "2 days", "é"].map(seconds), [None; 6]);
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
            ("api_key_env: sk_hunter2", "not a key"),
            ("base_url: https://me:hunter2@a.example", "no password"),
            ("base_url: localhost:11434", "http://"),
            ("timout: 5", "did you mean `timeout`?"),
            ("timeout: soon", "90s"),
            ("max_calls: 0", "above zero"),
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
            ("claude", "`key: value`"),
        ] {
            assert!(read(model).unwrap_err().hint().contains(hint), "{model}");
        }
    }
}
