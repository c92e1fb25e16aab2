use super::{Index, dialogue, request, time};
use crate::search::turns::TurnPlace;
use crate::search::turns::builder::Turn;
use crate::search::turns::rank::{
    TurnHit, TurnRequest, rank_turns_with_meaning, turn_query_to_embed,
};
use crate::search::turns::timeline::SPAN;

/// Returns a support conversation of 100 turns that keeps saying "order".
fn support(opening: &str) -> Vec<&str> {
    let rest = [
        "I am sorry about that. Shall I look into the order for you?",
        "Yes please, I placed the order last week and I need it for work on Monday.",
        "The order left our warehouse yesterday, and the courier has the order now.",
        "Okay. What do I do if the box is damaged?",
        "Take a photo before you sign, and we will replace the order.",
        "Can the courier ring the bell twice?",
        "I have added a note for the driver.",
    ];
    std::iter::once(opening).chain(rest.into_iter().cycle().take(99)).collect()
}

#[test]
fn the_turn_that_gives_the_order_number_comes_first() {
    for opening in [
        "Hi, my order number is 48213 and it has not arrived.",
        "Where is order #A-7731?",
        "I ordered a standing desk and two monitor arms, but nothing came. The reference is ZX-99104.",
    ] {
        assert_eq!(Index::of(&support(opening)).find("what about my order")[0], 0, "{opening}");
    }
}

#[test]
fn the_order_number_is_found_after_a_greeting_and_among_closer_meanings() {
    let mut texts = support("Hello, is this about an order?");
    texts.insert(1, "The blender that I ordered leaks whenever it runs, see receipt BL-77.");
    let (index, request) = (Index::of(&texts), request("what about my order"));
    assert_eq!(index.search(&request)[0], 1);
    let cosine = |place: TurnPlace| Some(if place.turn == 1 { 0.3 } else { 0.55 });
    assert_eq!(rank_turns_with_meaning(&index.parts(), &request, cosine).unwrap()[0].locator, 1);
}

#[test]
fn a_message_without_a_subject_finds_nothing() {
    let index = Index::of(&support("Hi, my order is late."));
    for query in ["okay so what do I do now", "who won the regatta", "", "?!"] {
        assert_eq!(index.find(query), [0; 0], "{query}");
    }
}

#[test]
fn general_words_find_turns_but_never_directly() {
    let hits = Index::of(&["Thanks!", "I don't mind."]).hits(&request("don't"));
    assert!(matches!(&hits[..], [hit] if hit.locator == 1 && !hit.is_direct));
}

#[test]
fn an_exact_identifier_finds_its_own_turn_first() {
    let index = Index::of(&[
        "The deploy failed with a ticket for SW-3128 and another for SW-3183 last night.",
        "Is it SW-3182?",
        "Yes, that ticket is the one which made the deploy fail for the whole team on Monday.",
    ]);
    assert_eq!(index.find("SW-3182")[0], 1);
    assert_eq!(index.find("when did the deploy fail for ticket SW-3182")[0], 1);
}

#[test]
fn an_answer_is_found_through_its_question_but_not_directly() {
    let index =
        Index::of(&["Which instrument do you play?", "The cello.", "Nice.", "Bye.", "Bye."]);
    let hits = index.hits(&request("instrument"));
    assert!(hits.iter().take(2).any(|hit| hit.locator == 1 && !hit.is_direct));
    assert!(hits.iter().all(|hit| hit.locator <= 2));
    assert_eq!(index.search(&TurnRequest { direct_only: true, ..request("instrument") }), [0]);
}

#[test]
fn words_do_not_reach_into_another_conversation() {
    let index = Index::new(&[&dialogue(&["Which instrument?"]), &dialogue(&["The cello."])]);
    assert_eq!(index.hits(&request("instrument")).len(), 1);
    assert_eq!(
        index.search(&TurnRequest { conversation: Some(1), ..request("instrument") }),
        [0; 0]
    );
}

#[test]
fn typos_accents_and_unspaced_scripts_are_found() {
    let index = Index::of(&["明日は東京で会議", "用Slack发消息", "The café needs a dishwasher."]);
    for (query, turn) in
        [("東京", 0), ("Slack", 1), ("怎么发消息", 1), ("cafe", 2), ("dishwaser", 2)]
    {
        assert_eq!(index.find(query).first(), Some(&turn), "{query}");
    }
}

fn friends() -> Index {
    let mut turns = dialogue(&["I adopted a puppy.", "Ann, I adopted a kitten.", "Lovely."]);
    for (turn, role) in turns.iter_mut().zip(["Ann", "Bob", "Ann"]) {
        turn.role = role;
    }
    Index::new(&[&turns])
}

#[test]
fn a_named_speaker_is_favoured_over_a_greeting() {
    assert_eq!(friends().find("what did Ann adopt")[0], 0);
    assert_eq!(friends().find("what did Bob adopt")[0], 1);
    assert_eq!(friends().find("what did Bob say"), [1]);
}

#[test]
fn the_query_is_embedded_without_its_speakers() {
    let text = turn_query_to_embed(&friends().parts(), &request("Which pet is Ann's ?")).unwrap();
    assert_eq!(text, "Which pet is ?");
}

#[test]
fn meaning_finds_a_close_turn_and_keeps_a_floor() {
    let find = |cosines: [f32; 3]| {
        let cosine = |place: TurnPlace| Some(cosines[place.turn]);
        let hits = rank_turns_with_meaning(&friends().parts(), &request("dog"), cosine).unwrap();
        hits.iter().map(|hit| (hit.locator, hit.is_direct)).collect::<Vec<_>>()
    };
    assert_eq!(find([0.6, 0.25, f32::NAN]), [(0, true), (1, false)]);
    assert_eq!(find([0.25, 0.25, 0.1]), []);
}

#[test]
fn meaning_adds_nothing_direct_to_a_message_without_a_subject() {
    for query in ["thanks", "okay so what do I do now"] {
        let request = TurnRequest { direct_only: true, ..request(query) };
        let hits = rank_turns_with_meaning(&friends().parts(), &request, |_| Some(0.9)).unwrap();
        assert!(hits.is_empty(), "{query}");
    }
}

#[test]
fn times_filter_to_the_turn() {
    let (since, before) = (Some(time("2026-12-01T09:01:00Z")), Some(time("2026-12-01T09:03:00Z")));
    let mut found =
        Index::of(&["pump"; 5]).search(&TurnRequest { since, before, ..request("pump") });
    found.sort_unstable();
    assert_eq!(found, [1, 2]);
}

#[test]
fn a_turn_that_is_filtered_out_sets_no_bar_for_the_others() {
    let message = "The pump, the gasket, the valve, the hose and the clamp";
    let index = Index::of(&["The pump leaks.", "Oh.", "Yes.", "No.", message]);
    let before = Some(time("2026-12-01T09:04:00Z"));
    assert_eq!(index.search(&TurnRequest { before, direct_only: true, ..request(message) }), [0]);
}

#[test]
fn a_turn_that_changes_a_value_comes_before_the_old_value() {
    let turns = dialogue(&[
        "The monthly travel budget is 400.",
        "Okay.",
        "I raised the travel budget to 550.",
    ]);
    let index = Index::new(&[&turns[..2], &turns[2..], &dialogue(&support("Hello."))]);
    assert_eq!(index.find("what is the travel budget")[..2], [2, 0]);
}

#[test]
fn a_pasted_document_yields_to_a_turn_on_the_subject() {
    let document = "pump gasket valve hose clamp filter ".repeat(500);
    let turns = dialogue(&[&document, "The pump needs a gasket."]);
    let index = Index::new(&[&turns[..1], &turns[1..], &dialogue(&support("Hello."))]);
    assert_eq!(index.find("pump gasket valve")[0], 1);
}

#[test]
fn dates_are_read_in_the_callers_zone() {
    let turns = dialogue(&["The pump leaks.", "The roof leaks."]);
    let at = |turn: usize, text| Turn { at: time(text), ..turns[turn] };
    let index = Index::new(&[&[at(0, "2026-12-25T02:00:00Z"), at(1, "2026-12-25T16:00:00Z")]]);
    let now = "2026-12-25T10:00:00-08:00".parse().unwrap();
    assert_eq!(index.search(&TurnRequest::new("what did we say yesterday", now)), [0]);
}

#[test]
fn a_limit_keeps_the_first_hits() {
    let index = Index::of(&support("Hello."));
    let all = index.search(&TurnRequest { limit: usize::MAX, ..request("order courier") });
    for limit in [0, 1, 7] {
        assert_eq!(index.search(&TurnRequest { limit, ..request("order courier") }), all[..limit]);
    }
}

#[test]
fn passing_over_hopeless_turns_changes_no_hit() {
    let mut random = fastrand::Rng::with_seed(1);
    let words = [
        "invoice",
        "invoicing",
        "supplier",
        "order",
        "SW-812",
        "77410",
        "today",
        "tea",
        "late",
        "fine",
        "so",
        "it",
    ];
    let text = |_| {
        let words: Vec<&str> = (0..random.usize(1..9))
            .map(|_| words[random.usize(..12).max(random.usize(..12))])
            .collect();
        words.join(" ") + [".", "?"][random.usize(..2)]
    };
    let texts: Vec<String> = (0..3000).map(text).collect();
    let turns = dialogue(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    let index = Index::new(&turns.chunks(50).collect::<Vec<_>>());
    for query in [
        "when are supplier invoices due",
        "order SW-812",
        "what did the user order on 1 December",
        "order number",
    ] {
        let [few, all] =
            [5, usize::MAX].map(|limit| index.search(&TurnRequest { limit, ..request(query) }));
        assert_eq!(few, all[..5], "{query}");
    }
}

#[test]
fn a_score_does_not_depend_on_where_a_span_ends() {
    let scene = ["Which supplier?", "The supplier of SW-812.", "Tea.", "Its invoice is late."];
    let signals = |before: usize| {
        let texts = [vec!["Fine."; before], scene.to_vec(), vec!["Fine."; 300 - before]].concat();
        let hits =
            Index::of(&texts).hits(&TurnRequest { explain: true, ..request("supplier invoice") });
        let placed = |hit: TurnHit| (hit.locator + 2 - before as u64, format!("{:?}", hit.signals));
        hits.into_iter().map(placed).collect::<Vec<_>>()
    };
    let within = signals(100);
    assert!(within.len() > scene.len());
    (SPAN - 8..SPAN + 4).for_each(|before| assert_eq!(signals(before), within, "{before}"));
}
