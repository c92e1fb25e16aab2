use super::dot;
use crate::embedding::embedder::Embedder;
use crate::embedding::testing::real_model;

/// The expected values come from ONNX Runtime and the `tokenizers` package, with the
/// weights as published.
#[test]
#[ignore = "needs the real model; run scripts/test-extended"]
fn the_real_model_matches_the_reference() {
    let long = "word ".repeat(900);
    let (texts, starts): (Vec<&str>, Vec<[f32; 4]>) = [
        ("When does Dana want to be called?", [-0.05731, -0.05091, -0.07401, 0.05293]),
        ("Café naïve Ångström İstanbul ΟΔΟΣ straße e\u{301}", [0.0858, 0.05087, -0.01241, 0.05786]),
        ("東京で会議があります。 明天下午开会 한국어", [0.05406, 0.07961, 0.06159, -0.02641]),
        ("I ❤️ pizza 🍕👨‍👩‍👧 ok🫠", [-0.05638, -0.00055, 0.06253, 0.02689]),
        (
            "a\0b\x07c\x0bd\u{85}e\u{200b}f\u{feff}\u{fffd}\tg\r\nh\u{a0}i\u{2028}j",
            [0.01337, 0.03188, 0.04235, -0.02794],
        ),
        ("", [-0.11884, 0.0483, -0.00255, -0.01101]),
        (&long, [-0.00812, -0.09559, -0.03867, 0.04966]),
    ]
    .into_iter()
    .unzip();
    let embedder = Embedder::open(&real_model()).unwrap();
    assert_eq!(embedder.dimensions(), 384);
    let vectors = embedder.embed(&texts).unwrap();
    let pairs = vectors.iter().zip(starts).flat_map(|(vector, start)| vector.iter().zip(start));
    let errors: Vec<f32> = pairs.map(|(value, expected)| (value - expected).abs()).collect();
    // A value is typically 0.05, and rounding to bytes moves it by 0.004.
    assert!(errors.iter().all(|error| *error < 0.015), "{errors:?}");
    assert!(errors.iter().sum::<f32>() < 0.005 * errors.len() as f32, "{errors:?}");
}

#[test]
#[ignore = "needs the real model; run scripts/test-extended"]
fn the_real_model_finds_a_paraphrase() {
    let embedder = Embedder::open(&real_model()).unwrap();
    let texts = [
        "What time should I phone her?",
        "Dana prefers afternoon calls.",
        "Invoices go out on the 5th.",
    ];
    let vectors = embedder.embed(&texts).unwrap();
    assert!(dot(&vectors[0], &vectors[1]) > dot(&vectors[0], &vectors[2]) + 0.1);
}
