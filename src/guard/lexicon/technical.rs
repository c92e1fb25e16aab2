//! Names of products and standards that are spoken of beside secrets, in any language.

use super::Vocabulary;
use super::role::Role;

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    (Role::TERM,
        "1password, bitwarden, lastpass, keepass, keepassxc, dashlane, keeper, nordpass, enpass,
         passbolt, vaultwarden, gopass, keychain, keyring, vault, doppler, infisical, sops, okta,
         auth0, keycloak, cognito, entra, duo, authy, yubikey, yubikey5, sso, saml, saml2, ldap,
         oidc, oauth, oauth1, oauth2, oauth2.0, kerberos, ntlm, ntlmv2, 2fa, mfa, u2f, fido2,
         webauthn, passkeys, argon2, argon2i, argon2d, argon2id, bcrypt, scrypt, pbkdf2,
         pbkdf2-sha256, scram-sha-256, hmac-sha256, sha1, sha256, sha512, sha-1, sha-256, sha-512,
         sha3, md5, aes, aes128, aes256, aes-128, aes-256, aes-256-gcm, chacha20, rsa, rsa2048,
         rsa4096, rsa-2048, rsa-4096, ed25519, x25519, secp256k1, p-256, hs256, rs256, es256,
         x509, x.509, pkcs8, pkcs11, pkcs12, pkcs#8, pkcs#11, pkcs#12, base32, base58, base64,
         base64url, utf8, utf-8, utf-16, ascii, bip39, bip-39, wpa, wpa2, wpa3, wpa2-psk,
         wpa3-sae, wpa2-personal, wpa3-personal, wpa2-enterprise, wpa3-enterprise, 802.1x, wifi6,
         tls1.2, tls1.3, ipv4, ipv6, office365, microsoft365, m365, o365, win10, win11, windows10,
         windows11, ec2, s3, k8s, route53, i18n, a11y, soc2, iso27001, log4j, neo4j, sqlite3,
         python3, x86_64, arm64, amd64, esp32, stm32, fail2ban, zxcvbn, c++, c#, q&a, r&d, at&t,
         int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, uint8array,
         radius, mschapv2, ms-chapv2, psk-wpa2, chrome, firefox, safari, windows, android, ios,
         macos, nextauth, nodejs, django, laravel"),
];
