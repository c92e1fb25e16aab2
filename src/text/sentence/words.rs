//! The English words by which a sentence is read. Verbs are listed in their plain form.

use std::sync::LazyLock;

use bitflags::bitflags;
use foldhash::HashMap;

bitflags! {
    /// What a word does in a sentence.
    #[derive(Debug, Clone, Copy, Default)]
    pub(super) struct Role: u16 {
        /// An auxiliary verb in the present tense.
        const PRESENT = 1;
        /// A past form that does not end in `ed`.
        const PAST = 1 << 1;
        /// A verb with which states and habits are told.
        const VERB = 1 << 2;
        /// It goes with several things at once, as "likes" does.
        const MANY = 1 << 3;
        /// Only one subject has it at a time, as with "owns".
        const SOLE = 1 << 4;
        /// It says that something is different from now on.
        const CHANGE = 1 << 5;
        /// A verb that says so when it is in the past tense.
        const CHANGED = 1 << 6;
        const NEGATION = 1 << 7;
        /// It says that something holds beside what was known.
        const ADDITION = 1 << 8;
        /// A number, weekday or month.
        const VALUE = 1 << 9;
        /// It ties a sentence to the day on which it was said.
        const MOMENT = 1 << 10;
        const RULE = 1 << 11;
        /// It tells of a habit, or of an event whose result lasts.
        const LASTING = 1 << 12;
        /// It says where something is.
        const PLACE = 1 << 13;
        /// It measures time, in any matter.
        const PERIOD = 1 << 14;
    }
}

const LISTS: [(Role, &str); 15] = [
    (
        Role::PRESENT,
        "am are arent can cannot cant do does doesnt dont has hasnt have havent is isnt may must \
         shall should will wont",
    ),
    (
        Role::PAST,
        "ate began bought broke brought built came caught chose cut did didnt drank drove fell felt \
         flew forgot found gave got had heard held kept left lost made met paid quit ran rang \
         rebuilt reran rewritten rewrote rose said sat saw sent shut slept sold spent spoke swept taken told \
         took was wasnt went were woke won wrote",
    ),
    (
        Role::VERB,
        "accept allow arrive attend avoid begin belong bring buy cap carry charge close come \
         contain cost cover depend dislike drink drive eat end enjoy expect expire fail finish get \
         give go handle happen hate hold include keep know last lead leave like listen live look \
         love maintain make manage mean meet need offer open own pay play prefer provide receive \
         renew report require return run seat see sell send serve show sit speak start stay \
         supervise supply support take teach track use want wear weigh work write",
    ),
    (
        Role::MANY,
        "accept allergic allow attend avoid can cannot contain cover depend dislike eat enjoy \
         has hate have include know like love need never offer own play provide require sell speak \
         support teach want",
    ),
    (Role::SOLE, "chair handle head lead maintain manage own run supervise"),
    (Role::CHANGE, "anymore correction instead longer now nowadays replaced replaces switched"),
    (
        Role::CHANGED,
        "ban bump cancel change cut decrease demote deprecate discontinue downgrade drop extend \
         fix increase left lift lower migrate move port postpone promote push quit raise reassign \
         reduce relocate remove rename reopen repair reschedule resign resolve resume retire revert \
         rewritten rewrote rose scale shift shorten shut slip stop transfer upgrade",
    ),
    (
        Role::NEGATION,
        "arent ban cancel cannot cant deprecate disable discontinue doesnt dont drop forbidden \
         hasnt havent isnt never no not off quit remove resign retire shut stop wont",
    ),
    (Role::ADDITION, "additional additionally also another extra too"),
    (
        Role::VALUE,
        "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty \
         forty fifty sixty ninety hundred half once twice noon midnight daily weekly monthly \
         quarterly yearly monday tuesday wednesday thursday friday saturday sunday january \
         february march april june july august september october november december",
    ),
    (Role::MOMENT, "briefly earlier just shortly today todays tonight yesterday yet"),
    (Role::RULE, "always dont must never"),
    (
        Role::LASTING,
        "agree base because born cause chose decide diagnose each establish every founded \
         graduate hire join learn marry name normally pin qualify since usually",
    ),
    (Role::PLACE, "base host keep live locate meet place run sit store work"),
    (Role::PERIOD, "day hour minute month week year"),
];

static ROLES: LazyLock<HashMap<&str, Role>> = LazyLock::new(|| {
    let mut roles: HashMap<&str, Role> = HashMap::default();
    for (role, words) in LISTS {
        words.split(' ').for_each(|word| *roles.entry(word).or_default() |= role);
    }
    roles
});

/// Returns the roles of a lowercase word without apostrophes, or else those of its plain form.
pub(super) fn role_of(word: &str) -> Role {
    let listed = |word: &str| ROLES.get(word).copied();
    let plain = |ending: &str, plain: &str| listed(&[word.strip_suffix(ending)?, plain].concat());
    // "Stopped" doubles its last letter.
    let undoubled = || {
        let rest = word.strip_suffix("ed")?;
        let (last, _) = rest.char_indices().next_back()?;
        listed(&rest[..last]).filter(|_| rest[..last].ends_with(&rest[last..]))
    };
    let endings = [("s", ""), ("es", ""), ("ies", "y"), ("d", ""), ("ed", ""), ("ied", "y")];
    let inherited = || {
        let role = endings.iter().find_map(|(ending, to)| plain(ending, to)).or_else(undoubled)?;
        Some(role - Role::PRESENT - Role::PAST - Role::ADDITION - Role::CHANGE)
    };
    listed(word).or_else(inherited).unwrap_or_default()
}
