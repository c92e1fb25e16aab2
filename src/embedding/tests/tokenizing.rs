use serde_json::json;

use super::TestModel;
use crate::embedding::config::Config;
use crate::embedding::testing::{TINY_MAX_TOKENS, tiny_vocabulary};
use crate::embedding::tokenizer::{TokenId, Tokenizer, Vocabulary};

fn tokens(model: &TestModel, text: &str) -> Vec<TokenId> {
    let folder = model.0.path();
    let (tokenizer, vocabulary) = Tokenizer::open(folder, &Config::read(folder).unwrap()).unwrap();
    tokenizer.encode(Vocabulary::new(&vocabulary), text)
}

/// Returns the pieces between the two markers.
fn pieces(model: &TestModel, text: &str) -> String {
    let vocabulary = tiny_vocabulary();
    let tokens = tokens(model, text);
    let pieces: Vec<&str> = tokens.iter().map(|&id| &*vocabulary[id as usize]).collect();
    let ["[CLS]", inner @ .., "[SEP]"] = &pieces[..] else {
        panic!("{pieces:?} lacks its markers");
    };
    inner.join(" ")
}

#[test]
fn both_vocabulary_files_split_text_as_bert_does() {
    let (lines, json) = (TestModel::new(), TestModel::new());
    json.use_tokenizer_json();
    for (text, expected) in [
        ("", ""),
        ("Calling,calls?", "call ##ing , call ##s ?"),
        ("CAFÉ cafe\u{301}", "cafe cafe"),
        ("a東京b", "a 東 京 b"),
        ("a—b\u{a0}c\r\nd", "a — b c d"),
        ("c\0a\u{200b}l\u{b}l\u{fffd}", "call"),
        ("call🍕 a", "[UNK] a"),
        ("a[SEP]b [x]", "a [SEP] b [ x ]"),
        (&"a".repeat(101), "[UNK]"),
    ] {
        assert_eq!(pieces(&lines, text), expected, "{text:?}");
        assert_eq!(pieces(&json, text), expected, "{text:?}");
    }
}

#[test]
fn a_cased_model_keeps_case_and_accents() {
    let model = TestModel::new();
    model.set("tokenizer_config.json", "do_lower_case", json!(false));
    assert_eq!(pieces(&model, "call Call café"), "call [UNK] [UNK]");
}

#[test]
fn a_long_text_is_cut_to_what_the_model_reads() {
    let model = TestModel::new();
    for word in ["call", "[MASK]"] {
        let kept = vec![word; TINY_MAX_TOKENS - 2].join(" ");
        assert_eq!(pieces(&model, &format!("{word} ").repeat(1000)), kept);
    }
}

#[test]
fn a_vocabulary_may_have_windows_line_ends() {
    let model = TestModel::new();
    std::fs::write(model.path("vocab.txt"), tiny_vocabulary().join("\r\n")).unwrap();
    assert_eq!(pieces(&model, "calling 9"), "call ##ing 9");
}

#[test]
fn a_unigram_model_takes_the_likeliest_pieces() {
    let model = TestModel::new();
    let pieces = [
        ("<s>", 0),
        ("</s>", 0),
        ("<unk>", 0),
        ("▁", -2),
        ("▁ab", -9),
        ("▁a", -3),
        ("b", -3),
        ("bc", -4),
    ];
    let mut vocabulary = Vec::from_iter(pieces.map(|piece| json!(piece)));
    vocabulary
        .extend((pieces.len()..tiny_vocabulary().len()).map(|id| json!([format!("x{id}"), -1])));
    let tokenizer = json!({"normalizer": {"type": "Precompiled"}, "model": {"type": "Unigram", "vocab": vocabulary}});
    std::fs::remove_file(model.path("vocab.txt")).unwrap();
    std::fs::write(model.path("tokenizer.json"), tokenizer.to_string()).unwrap();
    assert_eq!(tokens(&model, "ab\n ａbc 東京"), [0, 5, 6, 5, 7, 3, 2, 1]);
}
