use crate::schedule;

fn essential(steps: &str) -> Vec<String> {
    let schedule = schedule(&format!(
        "level m; property p, q; pass idle: m; pass give: m provides p; pass spoil: m destroys p;
        pass chain: m requires p provides q; pass want: m requires p;
        required pass shun: m requires !p; predicate asks: m; adaptor maybe: m runs at-most-once;
        required pass need: m requires p; required pass need-q: m requires q; required pass sure: m provides p;
        pipeline t: m {steps}"
    ));
    let essential = schedule.essential();
    let passes = schedule.passes().into_iter().filter(|pass| essential[pass.id()] && !pass.is_required());
    passes.map(|pass| pass.label().unwrap_or(pass.name()).to_owned()).collect()
}

#[test]
fn what_a_required_pass_needs_is_essential_and_nothing_else() {
    assert_eq!(essential("{ idle; give; want; need; }"), ["give"]);
    assert_eq!(essential("{ give; chain; need-q; }"), ["give", "chain"]);
    assert_eq!(essential("{ give as one; spoil; give as two; need; }"), ["two"]);
    assert_eq!(essential("provides p { give; }"), ["give"]);
    assert_eq!(essential("requires p { repeat 2 { need; spoil; give; } }"), ["give"]);
    assert_eq!(essential("requires p { spoil; shun; }"), ["spoil"]);
    assert_eq!(essential("{ when asks { give as one; } else { give as two; } need; }"), ["one", "two"]);
    assert_eq!(essential("{ give; maybe { sure; } need; }"), ["give"]);
    assert!(essential("{ give; want; }").is_empty());
    assert!(essential("{ sure; give; need; }").is_empty());
    assert!(essential("requires p { give; need; }").is_empty());
}
