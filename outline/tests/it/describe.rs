use crate::{schedule, try_schedule};
use pipeline_outline::describe::{BlockKind, OptionType, Step};
use pipeline_outline::{Settings, Value};

fn shape<'a>(steps: impl Iterator<Item = Step<'a>>) -> String {
    let show = |step| match step {
        Step::Pass(pass) => pass.name().to_owned(),
        Step::Block(block) => {
            let kind = match block.kind() {
                BlockKind::Walk { parallel: true, .. } => "parallel".to_owned(),
                BlockKind::Walk { .. } => "walk".to_owned(),
                BlockKind::Repeat { rounds, .. } => rounds.to_string(),
                _ => format!("{:?}", block.args().collect::<Vec<_>>()),
            };
            let first = block.first_pass().unwrap().name();
            format!("{}:{}:{kind}:{first}({})", block.name(), block.level(), shape(block.steps()))
        }
        _ => panic!("{step:?}"),
    };
    steps.map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tree_has_the_walks_that_barriers_and_enter_make() {
    let schedule = schedule(
        "level m; level s in m; level f in m, s; pass a, b, c: f; pass whole: m; adaptor twice(n: int): f;
        pipeline t: m {
            f { repeat 3 { a; } barrier m { whole; } twice(n = 2) { b; } enter s; c; }
            parallel f { a; }
        }",
    );
    assert_eq!(
        shape(schedule.steps()),
        "f:f:walk:a(repeat:f:3:a(a)) whole f:f:walk:b(twice:f:[(\"n\", Int(2))]:b(b)) \
        s:s:walk:c(f:f:walk:c(c)) f:f:parallel:a(a)"
    );
}

#[test]
fn options_come_with_their_descriptions_and_values() {
    let text =
        "level m; pass a: m;\n/// How to go.\noption mode: fast | slow = fast; option wide: bool = false;
        pipeline p: m { if wide && mode == slow { a; } }\ntarget t extends p { set wide = true; }";
    let schedule = try_schedule(text, &Settings::new().with("mode", "slow")).unwrap();
    let [(opt, _), (mode, chosen), (wide, fixed)] = schedule.options().collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!((opt.name(), opt.ty()), ("opt", OptionType::Opt));
    assert_eq!((mode.docs(), mode.fixed_at(), chosen.to_string()), ("How to go.", None, "slow".to_owned()));
    assert_eq!(mode.ty(), OptionType::Choice(&["fast".to_owned(), "slow".to_owned()]));
    assert_eq!((wide.ty(), wide.fixed_at(), fixed), (OptionType::Bool, Some("t:5"), &Value::Bool(true)));
}

#[test]
fn properties_follow_the_arguments() {
    let text = "level m; property p, q; pass a(on: bool): m requires q provides p if on destroys q if !on;
        pipeline t: m requires q { a(on = true); a(on = false); }";
    let (schedule, other) = (schedule(text), schedule(text));
    let effects = |index: usize| {
        let pass = schedule.passes()[index];
        [pass.requires().collect::<String>(), pass.provides().collect(), pass.destroys().collect()]
    };
    assert_eq!([effects(0), effects(1)], [["q", "p", ""], ["q", "", "q"]]);
    assert!(schedule.has_same_definition(&schedule.clone()) && !schedule.has_same_definition(&other));
}
