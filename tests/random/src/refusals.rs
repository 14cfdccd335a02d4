//! What the model refuses, the compiler must refuse for the same reason.

use std::collections::BTreeMap;

use pipeline_dsl::internal::{MemoryLoader, Request, Root, compile};

use crate::model::program::Program;
use crate::model::text::IMPORTS;

const FILES: [(&str, &str); 4] = [
    ("toy/pipelines/toy.pipeline", include_str!("../../toy/pipelines/toy.pipeline")),
    ("random/pipelines/library.pipeline", include_str!("../pipelines/library.pipeline")),
    ("random/pipelines/other.pipeline", include_str!("../pipelines/other.pipeline")),
    ("random/pipelines/passes.pipeline", include_str!("../pipelines/passes.pipeline")),
];

#[test]
fn each_mistake_gets_its_code() {
    let (mut counts, seeds) = (BTreeMap::<&str, u64>::new(), 0..60);
    let most = std::env::var("RANDOM_PROGRAMS").map_or(20, |count| count.parse().unwrap());
    for (program, code) in seeds.chain(60..most).flat_map(|seed| Program::with_mistakes(seed).1) {
        let count = counts.entry(code).or_default();
        if *count == most {
            continue;
        }
        *count += 1;
        let (mut loader, text) = (MemoryLoader::default(), IMPORTS.to_owned() + &program.text());
        let root = "random/pipelines/random.pipeline";
        FILES
            .into_iter()
            .chain([(root, &text[..])])
            .for_each(|(path, text)| loader.insert(path, text.as_bytes()));
        let compilation = compile(&Request::new(Root::File(root.into())), &mut loader);
        let has_code = compilation.diagnostics.iter().any(|diagnostic| diagnostic.code.id() == code);
        assert!(has_code, "no {code} for the last item of\n{text}\n{}", compilation.render(false));
    }
    for code in ["E0018", "E0019", "E0021", "E0031", "E0033", "W0007"] {
        assert!(counts.get(code) >= Some(&3), "{counts:?}");
    }
}
