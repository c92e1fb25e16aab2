//! The English words that a rewording may drop or exchange, and those that it may not.
//!
//! A word that is on no list has to be kept, so a gap here costs a proposal and never a fact.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::text::terms::stem;

/// Phrases and spellings, each with the words that it is read as.
const READINGS: &str = "\
    no longer=now not, any more=now, anymore=now, from now on=now, going forward=now, \
    these days=now, nowadays=now, as well as=and, as well=also, too=also, in order to=to, \
    rather than=but not, instead of=but not, must not=not, can not=not, mustn't=not, \
    must never=not, must always=always, is due=is, are due=are, fortnightly=each fortnight, \
    not allowed to=not, have to=must, has to=must, need to=must, needs to=must, \
    required to=must, able to=can, allowed to=can, ought to=should, might=may, could=may, \
    maybe=may, perhaps=may, possibly=may, likely=probably, shall=will, is going to=will, \
    are going to=will, used to=formerly, previously=formerly, normally=usually, \
    typically=usually, generally=usually, tends to=usually, occasionally=sometimes, \
    frequently=often, seldom=rarely, approximately=roughly, at most=maximum, up to=maximum, \
    no more than=maximum, max=maximum, capped at=maximum, limited to=maximum, at least=minimum, \
    more than=over, above=over, less than=under, fewer than=under, below=under, prior to=before, \
    ahead of=before, no later than=by, till=until, apart from=except, whenever=when, \
    as long as=if, a few=some, every=each, per=each, all=each, hourly=each hour, daily=each day, \
    nightly=each night, weekly=each week, monthly=each month, quarterly=each quarter, \
    yearly=each year, annually=each year, annual=each year, via=by, into=to, \
    go out=send, goes out=send, went out=sent, sent out=sent, send out=send, sends out=sends, \
    take place=happen, takes place=happens, carried out=done, set up=set, picked up=collected, \
    picks up=collects, backed up=backup, back up=backup, backs up=backup, would like=prefers, \
    would rather=prefers, in charge of=manages, responsible for=manages, looks after=manages, \
    signs off=approves, signed off=approved, sign off=approve, in advance=ahead, \
    gave up=stopped, given up=stopped, took over=replaced, taken over=replaced, takes over=replaces, \
    went up to=raised to, gone up to=raised to, went up=raised, gone up=raised, \
    went down=lowered, gone down=lowered, down to=lowered to, cut back=lowered, \
    make sure=, be sure=, keep in mind=, by the way=, heads up=, just so you know=, \
    for the record=, it turns out=, at the moment=, right now=, as a rule=usually, \
    pounds=£, gbp=£, euros=€, eur=€, dollars=$, usd=$, percent=%";

pub const AUXILIARIES: &str = "am are be been being did do does had has have is was were";
pub const LINKS: &str = "about as at by during for from in of on through to with";
/// Words that say how sure, how often, how much or on what condition something holds.
pub const QUALIFIERS: &str = "\
    after almost always any because before between both can each except few formerly half if \
    least less many maximum may minimum more most much must not often only or other over probably \
    quite rarely roughly should since some sometimes than under unless until usually very when \
    will within would yet";
/// Words whose object cannot be exchanged for another word of the sentence.
pub const RELATIONS: &str = "\
    after because before by except for from if of over since than to under unless until when with";
/// Words that make a statement less than a fact.
pub const HEDGES: &str = "if may probably unless would";

/// Words that carry a sentence and add nothing to it.
const LIGHT: &str = "\
    actually additionally also base basically come cost currently done fyi get go happen hold \
    important keep locate long make name note now occur one person really receive remember run schedule set \
    simply situate take thing time use user way worth";

/// Words that can stand in for one another. The first is the term of them all.
const SYNONYMS: &str = "\
    prefer like favour favor favourite favorite want wish enjoy love, \
    head lead leader, birthday born, supervise supervisor, format formatter, \
    staff employee, begin start commence, send dispatch, leave depart, \
    end finish, buy purchase, need require mandatory compulsory, live reside, cost price priced charge fee rate, \
    call phone ring telephone, contact reach, keep store, allergy allergic, supply supplier provide \
    provider, pay payment, deliver delivery, manage manager boss handle, fix repair, \
    book reserve reservation, check verify, choose pick select, change alter, close shut, \
    allow permit, forbid prohibit ban, answer reply respond response, help assist, \
    show display, delete erase, big large, quick fast, short brief concise, car vehicle, \
    child kid, mother mum mom, father dad, doctor dr gp, customer client, \
    flat apartment, holiday vacation, repository repo, database db, application app, \
    configuration config, documentation doc, production prod, directory folder, \
    information info, meeting meet, employ employer, approve authorise authorize, \
    remind reminder, renew renewal, expire expiry, weigh weight, include contain, \
    minute min, hour hr, talk speak, dislike hate, move relocate, teach teacher, \
    clean cleaner, own owner, maintain maintainer, arrive arrival";

/// What a fact can say about its subject without being about something else.
const ATTRIBUTES: &str = "\
    address amount budget contact date day deadline diet dose email employer frequency home hour \
    job language length level limit location number period place policy preference rule size \
    status version";
/// Words with which a fact reports what somebody said.
const REPORTING: &str = "agree ask decide know mention prefer say tell";
/// Verbs that say that something is different from now on.
const CHANGES: &str = "\
    became become bump change cut decrease downgrade extend increase lower migrate move postpone \
    push put raise reduce rename replace reschedule rise rose shorten switch update upgrade";
/// Verbs that say that something is over.
const ENDINGS: &str = "\
    cancel discontinue drop end finish fix left quit remove resign resolve retire sell stop";
/// Verbs of what is only intended or believed, or holds for a moment.
const TENTATIVE: &str = "\
    consider guess hope imagine plan propose suggest suppose temporarily think try wonder";
/// Words that are true of several things at once.
const MANY: &str = "\
    accept allergy allow attend avoid cover depend dislike eat include know learn need \
    offer own play sell stock supply support take talk teach use visit";
/// Other verbs with which facts are often told.
const VERBS: &str = "\
    approve arrive close come cost deliver drink drive expire get go happen hold keep lead listen \
    live maintain make manage meeting open pay prefer renew report run see send serve sit start \
    work";
/// Verbs whose subject is one person at a time.
const OFFICES: &str = "chair head lead maintain manage own supervise";
/// Words that tie a date to the start of something, or to something that recurs.
const LASTING: &str = "anniversary birthday born hire join launch open renew start";

/// What a thing can be in several cases, each of which is enough.
const STATES: &str = "allow available away ban busy close exempt free need open unavailable valid";

/// A list of words that is looked up by term, so that it holds their inflections and synonyms.
#[derive(Clone, Copy)]
pub enum List {
    Light,
    Attribute,
    Reporting,
    Change,
    Ending,
    Tentative,
    Many,
    Verb,
    Office,
    Lasting,
    State,
}

impl List {
    pub fn has(self, term: &str) -> bool {
        static TERMS: LazyLock<[Vec<String>; 11]> = LazyLock::new(|| {
            [
                LIGHT, ATTRIBUTES, REPORTING, CHANGES, ENDINGS, TENTATIVE, MANY, VERBS, OFFICES,
                LASTING, STATES,
            ]
            .map(|list| list.split(' ').map(|word| synonym(&stem(word)).to_owned()).collect())
        });
        TERMS[self as usize].iter().any(|own| own == term)
    }
}

/// Tells whether a list of words that do not inflect has this one.
pub fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

/// Returns the term that a stem shares with its synonyms.
pub fn synonym(own: &str) -> &str {
    static TERMS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let mut terms = HashMap::default();
        for group in SYNONYMS.split(", ") {
            let stems: Vec<String> = group.split(' ').map(|word| stem(word).into_owned()).collect();
            for own in &stems {
                terms.entry(own.clone()).or_insert_with(|| stems[0].clone());
            }
        }
        terms
    });
    TERMS.get(own).map_or(own, String::as_str)
}

/// Returns how many of these lowercase words make up a known phrase, and what it is read as.
pub fn reading(words: &[String]) -> Option<(usize, &'static str)> {
    const LONGEST: usize = 4;
    static PHRASES: LazyLock<HashMap<&str, &str>> =
        LazyLock::new(|| READINGS.split(", ").filter_map(|pair| pair.split_once('=')).collect());
    (1..=words.len().min(LONGEST))
        .rev()
        .find_map(|length| Some((length, *PHRASES.get(words[..length].join(" ").as_str())?)))
}
