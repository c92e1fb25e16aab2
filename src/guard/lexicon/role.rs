//! What a word can mean to the guard.

bitflags::bitflags! {
    /// The parts a word or phrase can play. Most words have none; some have several.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Role: u64 {
        // Cues: words that announce a secret.
        const PASSWORD = 1 << 0;
        /// A password that may be several words.
        const PASSPHRASE = 1 << 1;
        /// Sometimes a password, so the value must look like one: "pass", "clave".
        const PASS = 1 << 2;
        const LOGIN = 1 << 3;
        const USER = 1 << 4;
        const WIFI = 1 << 5;
        const PIN = 1 << 6;
        /// A code that may be as short as three digits: "CVV".
        const SHORT_PIN = 1 << 7;
        /// Codes that come in lists and may hold letters.
        const RECOVERY = 1 << 8;
        /// Secret only beside a lock, or when nothing says what it is for: "code".
        const CODE = 1 << 9;
        /// Something that a code opens: "door".
        const LOCK = 1 << 10;
        /// A lock that can stand for its code: "the keypad is 0412".
        const KEYPAD = 1 << 11;
        const UNLOCK = 1 << 12;
        const TOKEN = 1 << 13;
        /// Sometimes a token, so the value must look random: "key".
        const KEY = 1 << 14;
        const PRIVATE_KEY = 1 << 15;
        const SEED = 1 << 16;
        const CARD = 1 << 17;
        const BANK = 1 << 18;
        const ACCOUNT = 1 << 19;
        const NATIONAL_ID = 1 << 20;
        const PHONE = 1 << 21;
        const CALL = 1 << 22;
        const NUMBER = 1 << 23;
        const ROOM = 1 << 24;
        const DOCUMENT = 1 << 25;

        // Setting: words that colour a cue elsewhere in the sentence.
        const LODGING = 1 << 26;
        /// Makes a room a public place: "meeting", "street".
        const VENUE = 1 << 27;
        const PAYMENT = 1 << 28;
        const HTTP_HEADER = 1 << 29;
        const PLURAL = 1 << 30;
        /// On a lock: it has no number of its own, as a flat or a locker has.
        const BARRIER = 1 << 62;

        // Words that explain a value away.
        /// Names a harmless identifier: "order", "port".
        const REFERENCE = 1 << 31;
        /// Names a harmless random string: "hash", "public key".
        const OPAQUE = 1 << 32;
        /// A property of a secret rather than its value: "policy", "length".
        const ATTRIBUTE = 1 << 33;
        /// Said of a secret: "required", "weak".
        const PREDICATE = 1 << 34;
        const UNIT = 1 << 35;
        /// A product or standard that is spoken of beside secrets: "1Password", "SHA-256".
        const TERM = 1 << 36;
        /// Takes a password as an argument: "sshpass".
        const PROGRAM = 1 << 63;

        // Grammar.
        const IS = 1 << 37;
        const TO = 1 << 38;
        const WITH = 1 << 39;
        /// Turns "to" into "is": "changed to".
        const CHANGE = 1 << 40;
        /// Hangs a phrase on a noun: "for".
        const FOR = 1 << 41;
        const OF = 1 << 42;
        /// Introduces a place, time or limit rather than a value: "in", "since".
        const AT = 1 << 43;
        const DETERMINER = 1 << 44;
        const POSSESSIVE = 1 << 45;
        /// Stands for an earlier noun: "it", "one".
        const PRONOUN = 1 << 46;
        const CONJUNCTION = 1 << 47;
        /// May stand between a link and its value: "now", "still".
        const FILLER = 1 << 48;
        /// Any other grammatical word.
        const FUNCTION = 1 << 49;
        /// A digit written as a word.
        const DIGIT = 1 << 50;
        /// Its full stop does not end the sentence.
        const ABBREVIATION = 1 << 51;
        /// On a verb or cue: in its language, modifiers follow their noun.
        const HEAD_FIRST = 1 << 52;
        /// On a verb or cue: participles begin with ge-.
        const GERMAN = 1 << 53;

        // Punctuation.
        const STOP = 1 << 54;
        const COMMA = 1 << 55;
        const COLON = 1 << 56;
        const QUOTE = 1 << 57;
        const OPEN = 1 << 58;
        const CLOSE = 1 << 59;
        const SLASH = 1 << 60;

        /// Begins a longer phrase of the lexicon.
        const PREFIX = 1 << 61;
    }
}

impl Role {
    /// Every role that can claim a value.
    pub const CUE: Self = Self::from_bits_retain(Self::LODGING.bits() - 1);
    /// Cues that are common words in other senses.
    pub const WEAK_CUE: Self = Self::of(&[
        Self::PASS,
        Self::USER,
        Self::WIFI,
        Self::CODE,
        Self::LOCK,
        Self::UNLOCK,
        Self::KEY,
        Self::ACCOUNT,
        Self::CALL,
        Self::NUMBER,
    ]);
    pub const SETTING: Self = Self::of(&[Self::LODGING, Self::VENUE, Self::PAYMENT]);
    pub const HARMLESS: Self = Self::of(&[Self::REFERENCE, Self::OPAQUE, Self::ATTRIBUTE]);
    pub const PREPOSITION: Self = Self::of(&[Self::TO, Self::WITH, Self::FOR, Self::OF, Self::AT]);
    pub const PUNCTUATION: Self = Self::of(&[
        Self::STOP,
        Self::COMMA,
        Self::COLON,
        Self::QUOTE,
        Self::OPEN,
        Self::CLOSE,
        Self::SLASH,
    ]);
    pub const GRAMMAR: Self = Self::of(&[
        Self::PREPOSITION,
        Self::PUNCTUATION,
        Self::IS,
        Self::CHANGE,
        Self::DETERMINER,
        Self::POSSESSIVE,
        Self::PRONOUN,
        Self::CONJUNCTION,
        Self::FILLER,
        Self::FUNCTION,
    ]);

    /// Joins roles where `|` is not available, in constants.
    pub const fn of(mut roles: &[Self]) -> Self {
        let mut all = Self::empty();
        while let [role, rest @ ..] = roles {
            all = all.union(*role);
            roles = rest;
        }
        all
    }
}
