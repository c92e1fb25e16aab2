//! Models for tests: a tiny random one made on the spot, and the real one.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fearless_simd::Level;
use serde_json::{Map, Value, json};

use super::download::{DEFAULT_ENDPOINT, download};

pub const TINY_DIMENSIONS: usize = 16;
pub const TINY_MAX_TOKENS: usize = 48;

/// Wider than a tile and no multiple of one, so that tests cover a partial tile.
const INTERMEDIATE: usize = 100;
const LAYERS: usize = 2;
const POSITIONS: usize = 64;

/// Returns each set of vector instructions that this CPU has a kernel for.
pub fn levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    let between = Level::new().as_avx2().map(Level::Avx2);
    #[cfg(not(target_arch = "x86_64"))]
    let between = None;
    [Level::new(), Level::baseline()].into_iter().chain(between).collect()
}

/// Downloads all-MiniLM-L6-v2 into `$MEM_TEST_MODELS` unless it is there, and returns its folder.
pub fn real_model() -> PathBuf {
    let models = env::var_os("MEM_TEST_MODELS").expect("MEM_TEST_MODELS must name a folder");
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| DEFAULT_ENDPOINT.into());
    let name = "sentence-transformers/all-MiniLM-L6-v2";
    download(name, Path::new(&models), &endpoint, &mut |_| {}).unwrap()
}

/// Writes a working model whose weights follow from `seed`. Its vectors mean nothing, but texts
/// that differ in their ASCII letters or digits get different ones.
pub fn write_tiny_model(folder: &Path, seed: u64) {
    fs::create_dir_all(folder.join("1_Pooling")).unwrap();
    let write = |file, value: Value| fs::write(folder.join(file), value.to_string()).unwrap();
    let pieces = tiny_vocabulary();
    write(
        "config.json",
        json!({
            "model_type": "bert",
            "vocab_size": pieces.len(),
            "hidden_size": TINY_DIMENSIONS,
            "intermediate_size": INTERMEDIATE,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 2,
            "max_position_embeddings": POSITIONS,
            "type_vocab_size": 2,
        }),
    );
    let pooling = json!({"pooling_mode_mean_tokens": true});
    write("1_Pooling/config.json", pooling);
    let sentence = json!({"max_seq_length": TINY_MAX_TOKENS});
    write("sentence_bert_config.json", sentence);
    write("tokenizer_config.json", json!({"do_lower_case": true}));
    fs::write(folder.join("vocab.txt"), pieces.join("\n")).unwrap();
    let weights = random_safetensors(&tensor_shapes(pieces.len()), seed);
    fs::write(folder.join("model.safetensors"), weights).unwrap();
}

/// Returns the tiny model's word pieces, in the order of their ids.
pub fn tiny_vocabulary() -> Vec<String> {
    let words = "[PAD] [UNK] [CLS] [SEP] [MASK] call cafe ##ing ##in . , ? [ ] — 東 京";
    let characters = ('a'..='z').chain('0'..='9');
    (words.split(' ').map(String::from))
        .chain(characters.flat_map(|character| [character.into(), format!("##{character}")]))
        .collect()
}

fn tensor_shapes(pieces: usize) -> Vec<(String, Vec<usize>)> {
    let hidden = TINY_DIMENSIONS;
    let mut shapes = Vec::new();
    for (table, rows) in [("word", pieces), ("position", POSITIONS), ("token_type", 2)] {
        let name = format!("embeddings.{table}_embeddings.weight");
        shapes.push((name, vec![rows, hidden]));
    }
    let mut add_with_bias = |name: String, shape: &[usize]| {
        shapes.push((format!("{name}.weight"), shape.to_vec()));
        shapes.push((format!("{name}.bias"), vec![shape[0]]));
    };
    add_with_bias("embeddings.LayerNorm".into(), &[hidden]);
    for layer in 0..LAYERS {
        for (part, shape) in [
            ("attention.self.query", &[hidden, hidden][..]),
            ("attention.self.key", &[hidden, hidden]),
            ("attention.self.value", &[hidden, hidden]),
            ("attention.output.dense", &[hidden, hidden]),
            ("attention.output.LayerNorm", &[hidden]),
            ("intermediate.dense", &[INTERMEDIATE, hidden]),
            ("output.dense", &[hidden, INTERMEDIATE]),
            ("output.LayerNorm", &[hidden]),
        ] {
            add_with_bias(format!("encoder.layer.{layer}.{part}"), shape);
        }
    }
    shapes
}

fn random_safetensors(shapes: &[(String, Vec<usize>)], seed: u64) -> Vec<u8> {
    let mut header = Map::new();
    let mut data = Vec::new();
    for (name, shape) in shapes {
        let start = data.len();
        let is_gain = name.ends_with("LayerNorm.weight");
        let centre = if is_gain { 1.0 } else { 0.0 };
        for _ in 0..shape.iter().product() {
            let position = (data.len() as u64).to_le_bytes();
            let random = xxhash_rust::xxh3::xxh3_64_with_seed(&position, seed) as i16;
            data.extend((centre + f32::from(random) / 131_072.0).to_le_bytes());
        }
        let entry = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
        header.insert(name.clone(), entry);
    }
    let header = Value::from(header).to_string().into_bytes();
    [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat()
}
