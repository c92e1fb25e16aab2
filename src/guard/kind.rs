//! The kinds of secret, and what to store in their place.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a suspect value appears to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// An API key, access token, signing secret or session cookie.
    Token,
    /// A PEM, SSH, age, WireGuard or wallet private key.
    PrivateKey,
    /// A credential in a URL, connection string, HTTP header or command line.
    UrlCredential,
    /// A password, passphrase or answer to a security question.
    Password,
    /// A PIN, door code, lock combination, CVV or recovery code.
    AccessCode,
    /// A payment card number.
    Card,
    /// An IBAN, or a bank account or routing number.
    Bank,
    /// A social security, tax, passport, licence or identity card number.
    NationalId,
    /// A wallet's recovery words.
    SeedPhrase,
    /// A telephone number.
    Phone,
    /// The number of the room where someone stays.
    Room,
    /// The id or sharing link of a cloud document.
    DocumentId,
    /// A match of one of the owner's `deny` patterns.
    Denied,
    /// Text between `<private>` and `</private>`.
    Private,
}

impl Kind {
    pub(super) const ALL: [Self; 14] = [
        Self::Token,
        Self::PrivateKey,
        Self::UrlCredential,
        Self::Password,
        Self::AccessCode,
        Self::Card,
        Self::Bank,
        Self::NationalId,
        Self::SeedPhrase,
        Self::Phone,
        Self::Room,
        Self::DocumentId,
        Self::Denied,
        Self::Private,
    ];

    /// Returns the name used in settings, JSON and redaction marks.
    pub fn name(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::PrivateKey => "private-key",
            Self::UrlCredential => "url-credential",
            Self::Password => "password",
            Self::AccessCode => "access-code",
            Self::Card => "card",
            Self::Bank => "bank",
            Self::NationalId => "national-id",
            Self::SeedPhrase => "seed-phrase",
            Self::Phone => "phone",
            Self::Room => "room",
            Self::DocumentId => "document-id",
            Self::Denied => "denied",
            Self::Private => "private",
        }
    }

    /// Returns what to store instead, as a clause with an example that the guard accepts.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Token => r#"store where it lives, as in "the API key is in $STRIPE_API_KEY""#,
            Self::PrivateKey => r#"store its path, as in "the deploy key is ~/.ssh/id_deploy""#,
            Self::UrlCredential => {
                r#"store the address with a variable, as in "postgres://app:$DB_PASSWORD@db/orders""#
            }
            Self::Password => {
                r#"store where it is kept, as in "the password is in the team vault""#
            }
            Self::AccessCode => r#"store who knows it, as in "ask Dana for the door code""#,
            Self::Card => r#"store only the last four digits, as in "the Visa ending 4242""#,
            Self::Bank => r#"store where the details are, as in "the IBAN is on the invoice""#,
            Self::NationalId => r#"store where it is on record, as in "her SSN is in the HR file""#,
            Self::SeedPhrase => r#"store where it is kept, as in "the seed phrase is in the safe""#,
            Self::Phone => r#"store where to look it up, as in "Dana's number is in the CRM""#,
            Self::Room => r#"store where to look it up, as in "her room is on the booking""#,
            Self::DocumentId => r#"store its title, as in "the sheet called Forecast""#,
            Self::Denied => r#"leave it out or say where it is, as in "see the client's file""#,
            Self::Private => r#"leave out what is marked, as in "Dana is away this week""#,
        }
    }

    /// Whether the owner may switch this kind off: it is private, but opens nothing by itself.
    pub(super) fn is_optional(self) -> bool {
        matches!(self, Self::Phone | Self::Room | Self::DocumentId)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
