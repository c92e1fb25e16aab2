//! What is known about words in advance: their stems, and which of them say little.
//!
//! A small memory cannot tell "get" from "latex" by counting, since each may occur once. The lists
//! here supply that knowledge, and hold only words that are general to the language.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};
use frostem::{Algorithm, Stemmer};

use super::Kind;

/// Function words as they are spelled, without apostrophes.
const STOP: &str = "\
    a about above after again against all also although am among an and any anybody anyone anything \
    are arent as at be because been before being below between both but by can cannot cant could \
    couldnt did didnt do does doesnt doing done dont during each either else ever for from had hadnt \
    has hasnt have havent having he hello her here hers herself hey hi him himself his how however i \
    if im in into is isnt it its itself ive just me might mine must mustnt my myself neither no nor \
    not now of oh ok okay on once only onto or other our ours ourselves please quite rather really \
    shall she should shouldnt since so some somebody someone something such than that the their \
    theirs them themselves then there these they this those though through to too until upon us very \
    via was wasnt we were werent what whatever whats when where whether which while who whom whose \
    why with within without wont would wouldnt yeah yes yet you your yours yourself";

/// The most frequent function words of other languages, save those that are also English words.
const FOREIGN_STOP: &str = "\
    das dem der ein eine einen fur ich ist nicht sich sie sind und von wann wer wie wir wo zu \
    avec ce dans de des du est et je la le les nous pas qu que quel quelle qui sur une vous \
    como cual cuando del donde el en es las los para por se una uma nao che di il het een \
    а бы в вы где да для до же за и из или к как какая какой когда кто ли мне мы на не но о он она \
    они от по с так то ты у что это я";

/// Stems of general verbs, nouns and modifiers.
pub(super) const COMMON: &str = "\
    abl across actual add ago allow almost along alreadi alway anoth anymor anyway anywher around \
    ask away back bad becom begin best better big bit bring case certain chang come consid current \
    day describ differ down earli enough even everi everybodi everyon everyth exact exampl far feel \
    few find fine first general get give go good great handl happen help high hold instead keep kind \
    know last late later least less let like littl long longer look lot low make mani matter may \
    mayb mean mention more most much name near need never new next nice none noth off often old one \
    out over own part peopl per perhap person place possibl probabl put recal recent regard rememb \
    right run same say see seem set sever show small sometim soon sort start still stop stuff sure \
    take talk tell thank thing think time today togeth toward tri type under up use user usual want \
    way well will work";

/// `form:base` for the English inflections that a stemmer cannot undo. Forms that are as often
/// another word ("left", "saw", "rose") are not here.
const IRREGULAR: &str = "\
    ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break \
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose \
    dealt:deal drank:drink drawn:draw drew:draw driven:drive drove:drive dug:dig fallen:fall \
    fed:feed feet:foot fell:fall felt:feel flew:fly flown:fly forgot:forget forgotten:forget \
    fought:fight found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go got:get \
    gotten:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang kept:keep \
    knew:know known:know led:lead learnt:learn lent:lend lost:lose made:make meant:mean men:man \
    met:meet mice:mouse overcame:overcome paid:pay ran:run rang:ring rebuilt:rebuild ridden:ride \
    rewritten:rewrite rewrote:rewrite rode:ride said:say sang:sing sat:sit seen:see sent:send \
    shown:show slept:sleep sold:sell sought:seek spent:spend spoke:speak spoken:speak stole:steal \
    stolen:steal stood:stand sung:sing swam:swim taken:take taught:teach teeth:tooth thought:think \
    threw:throw thrown:throw told:tell took:take understood:understand went:go wives:wife woke:wake \
    women:woman won:win wore:wear worn:wear written:write wrote:write";

#[derive(Clone, Copy)]
enum Listing {
    Stop,
    Common,
    FormOf(&'static str),
}

static LISTINGS: LazyLock<HashMap<&'static str, Listing>> = LazyLock::new(|| {
    let mut listings = HashMap::with_capacity(640);
    let stop = STOP.split(' ').chain(FOREIGN_STOP.split(' '));
    listings.extend(stop.map(|word| (word, Listing::Stop)));
    listings.extend(COMMON.split(' ').map(|stem| (stem, Listing::Common)));
    let forms = IRREGULAR.split(' ').filter_map(|pair| pair.split_once(':'));
    listings.extend(forms.map(|(form, base)| (form, Listing::FormOf(base))));
    listings
});

/// Returns the term for a lowercase word, and its kind.
pub(super) fn look_up(word: &str) -> (Box<str>, Kind) {
    if word.bytes().any(|byte| byte.is_ascii_digit()) {
        return (word.into(), if is_code(word) { Kind::Identifier } else { Kind::Word });
    }
    let stem = match LISTINGS.get(word) {
        Some(Listing::Stop) => return (word.into(), Kind::Stop),
        Some(Listing::FormOf(base)) => stem(base),
        Some(Listing::Common) | None => stem(word),
    };
    let kind = match LISTINGS.get(&*stem) {
        Some(Listing::Common | Listing::Stop) => Kind::Common,
        Some(Listing::FormOf(_)) | None => Kind::Word,
    };
    (stem.into(), kind)
}

/// Tells an order number or a hash from a quantity, a year or "15th".
fn is_code(word: &str) -> bool {
    let is_year =
        word.len() == 4 && word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    word.len() > 4 || word.len() == 4 && !is_year && !word.ends_with(char::is_alphabetic)
}

/// Returns the stem of a lowercase word: Snowball's English one for Latin script and its Russian
/// one for Cyrillic, and in Arabic and Hebrew the word without its article.
pub fn stem(word: &str) -> Cow<'_, str> {
    let algorithm = match word.chars().next() {
        Some('a'..='z') => Algorithm::English,
        Some('а'..='я') => Algorithm::Russian,
        Some('\u{5d0}'..='\u{6ff}') => return Cow::Borrowed(without_article(word)),
        _ => return Cow::Borrowed(word),
    };
    let stem = Stemmer::new(algorithm).stem(word);
    if stem.is_empty() { Cow::Borrowed(word) } else { stem }
}

/// Takes off the article, and a conjunction or preposition that is written as one with it. A word
/// may begin with the article's letters by itself, so they come off as often as they are there:
/// both of its forms then end up the same.
fn without_article(mut word: &str) -> &str {
    // Each with the fewest letters that have to remain.
    const ARTICLES: [(&str, usize); 11] = [
        ("ال", 2),
        ("وال", 3),
        ("بال", 3),
        ("كال", 3),
        ("فال", 3),
        ("لل", 3),
        ("ولل", 3),
        ("ה", 2),
        ("וה", 3),
        ("שה", 3),
        ("מה", 3),
    ];
    while let Some(rest) = ARTICLES.iter().find_map(|(article, fewest)| {
        word.strip_prefix(article).filter(|rest| rest.chars().count() >= *fewest)
    }) {
        word = rest;
    }
    word
}

/// Returns whether a term places something in time, as an answer to "when" does.
#[rustfmt::skip]
pub fn tells_time(term: &str) -> bool {
    let is_clock_or_year = matches!(term.as_bytes(),
        [.., b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']
        | [b'0'..=b'9', .., b'a' | b'p', b'm']
        | [b'1', b'9', b'0'..=b'9', b'0'..=b'9']
        | [b'2', b'0', b'0'..=b'9', b'0'..=b'9']
    );
    is_clock_or_year || matches!(term,
        "yesterday" | "today" | "tonight" | "tomorrow" | "ago" | "last" | "next" | "recent"
        | "morn" | "afternoon" | "night" | "week" | "weekend" | "weekday" | "month" | "year"
        | "monday" | "tuesday" | "wednesday" | "thursday" | "friday" | "saturday" | "sunday"
        | "januari" | "februari" | "march" | "april" | "june" | "juli" | "august" | "septemb"
        | "octob" | "novemb" | "decemb" | "spring" | "summer" | "autumn" | "winter"
    )
}
