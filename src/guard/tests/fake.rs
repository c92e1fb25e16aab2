//! Fills the `{{placeholders}}` of a corpus with made-up values, so that none is ever committed.

use std::collections::HashMap;

use fastrand::Rng;

const DIGITS: &str = "0123456789";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";

/// Named values, in terms of `{{alphabet:length}}` and one another.
const TEMPLATES: &[(&str, &str)] = &[
    ("age_key", "AGE-SECRET-KEY-1{{upper:58}}"),
    ("airtable_pat", "pat{{alnum:14}}.{{hex:64}}"),
    ("anthropic_key", "sk-ant-api03-{{urlsafe:93}}AA"),
    ("aws_key_id", "AKIA{{base32:16}}"),
    ("aws_secret", "{{base64:40}}"),
    ("azure_account_key", "{{base64:86}}=="),
    ("azure_sas_signature", "{{alnum:20}}%2B{{alnum:22}}%3D"),
    ("base32_seed", "{{base32:32}}"),
    ("basic_auth", "c3ZjO{{alnum:22}}="),
    ("bitcoin_wif", "K{{base58:51}}"),
    ("databricks_token", "dapi{{hex:32}}"),
    ("digitalocean_token", "dop_v1_{{hex:64}}"),
    ("discord_webhook_path", "1{{digits:18}}/{{urlsafe:67}}x"),
    ("docker_pat", "dckr_pat_{{urlsafe:26}}x"),
    ("ec_key", "{{pem:EC PRIVATE KEY}}"),
    ("ethereum_key", "0x{{hex:64}}"),
    ("github_fine_grained", "github_pat_11{{alnum:20}}_{{alnum:59}}"),
    ("github_pat", "ghp_{{alnum:36}}"),
    ("gitlab_pat", "glpat-{{urlsafe:19}}x"),
    ("google_api_key", "AIzaSy{{urlsafe:32}}x"),
    ("google_file_id", "1{{urlsafe:31}}x"),
    ("google_sheet_id", "1{{urlsafe:42}}x"),
    ("grafana_token", "glsa_{{alnum:32}}_{{hex:8}}"),
    ("groq_key", "gsk_{{alnum:52}}"),
    ("hex_key", "{{hex:32}}"),
    ("hex_signature", "{{hex:64}}"),
    ("huggingface_token", "hf_{{letters:34}}"),
    ("id", "{{lower-base32:8}}"),
    ("jwt", "eyJ{{alnum:33}}.eyJ{{alnum:90}}.{{urlsafe:42}}x"),
    ("linear_key", "lin_api_{{alnum:40}}"),
    ("mailchimp_key", "{{hex:32}}-us1{{digits:1}}"),
    ("notion_token", "ntn_{{digits:11}}{{alnum:35}}"),
    ("npm_token", "npm_{{alnum:36}}"),
    ("opaque_key", "{{alnum:32}}"),
    ("openai_key", "sk-proj-{{urlsafe:155}}A"),
    ("openssh_key", "{{pem:OPENSSH PRIVATE KEY}}"),
    ("openssh_key_one_line", "{{pem-spaced:OPENSSH PRIVATE KEY}}"),
    ("pkcs8_key", "{{pem:PRIVATE KEY}}"),
    ("postman_key", "PMAK-{{hex:24}}-{{hex:34}}"),
    ("pulumi_token", "pul-{{hex:40}}"),
    ("pypi_token", "pypi-AgEIcHlwaS5vcmc{{urlsafe:150}}x"),
    ("replicate_token", "r8_{{alnum:37}}"),
    ("rsa_key", "{{pem:RSA PRIVATE KEY}}"),
    ("rsa_key_escaped", "{{pem-escaped:RSA PRIVATE KEY}}"),
    ("sendgrid_key", "SG.{{urlsafe:22}}.{{urlsafe:42}}x"),
    ("shopify_token", "shpat_{{hex:32}}"),
    ("slack_bot_token", "xoxb-{{digits:13}}-{{digits:13}}-{{alnum:24}}"),
    ("slack_webhook_path", "T0{{upper:9}}/B0{{upper:9}}/{{alnum:24}}"),
    ("square_token", "EAAA{{urlsafe:59}}x"),
    ("stripe_key", "sk_live_51{{alnum:97}}"),
    ("tailscale_key", "tskey-auth-k{{alnum:11}}CNTRL-{{alnum:33}}"),
    ("telegram_token", "7{{digits:9}}:AA{{urlsafe:32}}x"),
    ("twilio_auth_token", "{{hex:32}}"),
    ("url_password", "{{alnum:14}}"),
    ("uuid", "{{hex:8}}-{{hex:4}}-4{{hex:3}}-a{{hex:3}}-{{hex:12}}"),
    ("uuid_key", "{{uuid}}"),
    ("vault_token", "hvs.CAESI{{urlsafe:89}}x"),
    ("wireguard_key", "{{base64:43}}="),
];

/// Makes the values of one row. A name keeps its value throughout the row.
pub struct Faker<'a> {
    rng: &'a mut Rng,
    named: HashMap<String, String>,
}

impl<'a> Faker<'a> {
    pub fn new(rng: &'a mut Rng) -> Self {
        let named = HashMap::new();
        Self { rng, named }
    }

    pub fn fill(&mut self, template: &str) -> String {
        let mut parts = template.split("{{");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once("}}") {
                Some((name, rest)) if !name.starts_with(' ') => {
                    filled += &(self.value(name) + rest)
                }
                _ => filled += &format!("{{{{{part}"),
            }
        }
        filled
    }

    fn value(&mut self, name: &str) -> String {
        match name.split_once(':') {
            Some(("pem", label)) => self.pem(label, "\n"),
            Some(("pem-spaced", label)) => self.pem(label, " "),
            Some(("pem-escaped", label)) => self.pem(label, "\\n"),
            Some((alphabet, length)) => self.random(alphabet, length.parse().unwrap()),
            None if self.named.contains_key(name) => self.named[name].clone(),
            None => {
                let template = TEMPLATES.iter().find(|(known, _)| *known == name);
                let value = self.fill(template.unwrap_or_else(|| panic!("no {name}")).1);
                self.named.insert(name.to_owned(), value.clone());
                value
            }
        }
    }

    fn pem(&mut self, label: &str, line_end: &str) -> String {
        let body = [64, 64, 64, 26].map(|length| self.random("base64", length));
        let body = body.join(line_end);
        format!("-----BEGIN {label}-----{line_end}{body}=={line_end}-----END {label}-----")
    }

    fn random(&mut self, alphabet: &str, length: usize) -> String {
        let alphabet = match alphabet {
            "digits" => DIGITS.to_owned(),
            "hex" => [DIGITS, "abcdef"].concat(),
            "upper" => [DIGITS, UPPER].concat(),
            "lower" => [DIGITS, LOWER].concat(),
            "letters" => [UPPER, LOWER].concat(),
            "base32" => [UPPER, "234567"].concat(),
            "lower-base32" => [LOWER, "234567"].concat(),
            "base58" => [DIGITS, UPPER, LOWER].concat().replace(['0', 'O', 'I', 'l'], ""),
            "alnum" => [DIGITS, UPPER, LOWER].concat(),
            "urlsafe" => [DIGITS, UPPER, LOWER, "-_"].concat(),
            "base64" => [DIGITS, UPPER, LOWER, "+/"].concat(),
            other => panic!("no alphabet {other}"),
        };
        let pick = |_| char::from(alphabet.as_bytes()[self.rng.usize(..alphabet.len())]);
        (0..length).map(pick).collect()
    }
}
