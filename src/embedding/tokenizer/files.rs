//! The two forms in which a folder holds its tokenizer.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::vocabulary;
use super::word_piece::{CONTINUATION, MARKERS, MAX_WORD_CHARS, Rules};
use crate::embedding::config::{read_optional, read_optional_json};
use crate::embedding::error::ModelError;

pub const SETTINGS_FILE: &str = "tokenizer_config.json";
pub const VOCABULARY_FILE: &str = "vocab.txt";
pub const JSON_FILE: &str = "tokenizer.json";

/// How a text is cut into pieces.
#[derive(Serialize, Deserialize)]
pub(super) enum Kind {
    WordPiece(Rules),
    Unigram,
}

/// The switches of `tokenizer_config.json`, or of the normalizer in `tokenizer.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Switches {
    #[serde(alias = "lowercase")]
    do_lower_case: Option<bool>,
    #[serde(alias = "handle_chinese_chars")]
    tokenize_chinese_chars: Option<bool>,
    strip_accents: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    tokenizer_class: Option<String>,
    added_tokens_decoder: BTreeMap<String, AddedToken>,
    #[serde(flatten)]
    switches: Switches,
}

#[derive(Deserialize)]
struct AddedToken {
    content: String,
}

/// The steps that `tokenizer.json` describes, without its vocabulary, whose form depends on them.
#[derive(Deserialize)]
struct Pipeline {
    model: Model,
    normalizer: Option<Step>,
    pre_tokenizer: Option<Step>,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(rename = "type")]
    kind: String,
    #[serde(flatten)]
    switches: Switches,
}

#[derive(Deserialize)]
struct Model {
    #[serde(rename = "type")]
    kind: Option<String>,
    continuing_subword_prefix: Option<String>,
    max_input_chars_per_word: Option<usize>,
}

#[derive(Deserialize)]
struct Pieces {
    model: PieceIds,
}

#[derive(Deserialize)]
struct PieceIds {
    vocab: HashMap<String, usize>,
}

#[derive(Deserialize)]
struct ScoredPieces<'a> {
    #[serde(borrow)]
    model: ScoredVocabulary<'a>,
}

#[derive(Deserialize)]
struct ScoredVocabulary<'a> {
    #[serde(borrow)]
    vocab: Vec<ScoredPiece<'a>>,
}

#[derive(Deserialize)]
struct ScoredPiece<'a>(#[serde(borrow)] Cow<'a, str>, f32);

/// Returns the file that holds the vocabulary, the vocabulary, and the rules that go with it.
pub(super) fn read(folder: &Path) -> Result<(PathBuf, Vec<u8>, Kind), ModelError> {
    let settings = read_settings(&folder.join(SETTINGS_FILE))?;
    let (lines_path, json_path) = (folder.join(VOCABULARY_FILE), folder.join(JSON_FILE));
    // `vocab.txt` says nothing about case, so without settings `tokenizer.json` knows better.
    let needs_json = settings.is_none() && json_path.exists();
    let Settings { switches, added_tokens_decoder, .. } = settings.unwrap_or_default();
    let check_settings =
        || check_added_tokens(&folder.join(SETTINGS_FILE), added_tokens_decoder.values());
    if !needs_json && let Some(lines) = read_optional(&lines_path)? {
        check_settings()?;
        let rules = switches.over(Switches::default());
        let vocabulary = vocabulary::build(lines.lines().map(|piece| (piece, 0.0)));
        return Ok((lines_path, vocabulary, Kind::WordPiece(rules)));
    }
    let json = read_optional(&json_path)?.ok_or_else(|| ModelError::missing(&lines_path))?;
    let pipeline: Pipeline =
        serde_json::from_str(&json).map_err(|error| ModelError::damaged(&json_path, error))?;
    if pipeline.model.kind.as_deref() == Some("Unigram") {
        let vocabulary = parse_unigram(&json_path, &json, &pipeline)?;
        return Ok((json_path, vocabulary, Kind::Unigram));
    }
    check_settings()?;
    let rules = switches.over(check_pipeline(&json_path, pipeline)?);
    let vocabulary = parse_vocabulary(&json_path, &json)?;
    Ok((json_path, vocabulary, Kind::WordPiece(rules)))
}

fn parse_unigram(path: &Path, json: &str, pipeline: &Pipeline) -> Result<Vec<u8>, ModelError> {
    let normalizer = pipeline.normalizer.as_ref().map_or("none", |step| &step.kind);
    if !["Precompiled", "NFKC", "Sequence"].contains(&normalizer) {
        return Err(ModelError::unsupported(
            path,
            format!("Unigram with normalizer {normalizer:?}"),
        ));
    }
    let ScoredPieces { model } =
        serde_json::from_str(json).map_err(|error| ModelError::damaged(path, error))?;
    Ok(vocabulary::build(model.vocab.iter().map(|ScoredPiece(piece, score)| (&**piece, *score))))
}

fn read_settings(path: &Path) -> Result<Option<Settings>, ModelError> {
    let Some(settings) = read_optional_json::<Settings>(path)? else {
        return Ok(None);
    };
    if let Some(class) = &settings.tokenizer_class
        && !matches!(
            class.trim_end_matches("Fast"),
            "BertTokenizer" | "XLMRobertaTokenizer" | "PreTrainedTokenizer" | "TokenizersBackend"
        )
    {
        return Err(ModelError::unsupported(path, format!("class {class:?}")));
    }
    Ok(Some(settings))
}

/// Checks that the steps are BERT's, and returns their switches.
fn check_pipeline(path: &Path, pipeline: Pipeline) -> Result<Switches, ModelError> {
    let refuse = |feature: String| Err(ModelError::unsupported(path, feature));
    let model = &pipeline.model;
    if let Some(kind) = model.kind.as_ref().filter(|&kind| kind != "WordPiece") {
        return refuse(format!("tokenizer {kind:?}"));
    }
    if model.continuing_subword_prefix.as_deref() != Some(CONTINUATION)
        || model.max_input_chars_per_word != Some(MAX_WORD_CHARS)
    {
        return refuse("WordPiece with other settings than BERT's".into());
    }
    for (name, step, supported) in [
        ("normalizer", &pipeline.normalizer, "BertNormalizer"),
        ("pre_tokenizer", &pipeline.pre_tokenizer, "BertPreTokenizer"),
    ] {
        let kind = step.as_ref().map_or("none", |step| &step.kind);
        if kind != supported {
            return refuse(format!("{name} {kind:?}"));
        }
    }
    check_added_tokens(path, pipeline.added_tokens.iter())?;
    let switches = pipeline.normalizer.map(|step| step.switches);
    Ok(switches.unwrap_or_default())
}

fn parse_vocabulary(path: &Path, json: &str) -> Result<Vec<u8>, ModelError> {
    let Pieces { model } =
        serde_json::from_str(json).map_err(|error| ModelError::damaged(path, error))?;
    let mut lines = vec![""; model.vocab.len()];
    for (piece, &id) in &model.vocab {
        match lines.get_mut(id) {
            Some(line) => *line = piece,
            None => return Err(ModelError::damaged(path, format!("token {id} is invalid"))),
        }
    }
    Ok(vocabulary::build(lines.into_iter().map(|piece| (piece, 0.0))))
}

fn check_added_tokens<'a>(
    path: &Path,
    tokens: impl Iterator<Item = &'a AddedToken>,
) -> Result<(), ModelError> {
    let mut contents = tokens.map(|token| token.content.as_str());
    match contents.find(|content| !MARKERS.contains(content)) {
        Some(content) => Err(ModelError::unsupported(path, format!("added token {content:?}"))),
        None => Ok(()),
    }
}

impl Switches {
    /// Takes each switch from `self`, else from `fallback`, else from BERT's defaults.
    fn over(self, fallback: Self) -> Rules {
        let lowercase = self.do_lower_case.or(fallback.do_lower_case);
        let strip_accents = self.strip_accents.or(fallback.strip_accents);
        let split_ideographs = self.tokenize_chinese_chars.or(fallback.tokenize_chinese_chars);
        Rules {
            lowercase: lowercase.unwrap_or(true),
            strip_accents: strip_accents.or(lowercase).unwrap_or(true),
            split_ideographs: split_ideographs.unwrap_or(true),
        }
    }
}
