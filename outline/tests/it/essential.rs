use crate::{schedule, try_schedule};
use pipeline_outline::{Node, Schedule, Settings, StepKind};

fn essential(steps: &str) -> Vec<String> {
    let schedule = schedule(&format!(
        "level m; property p, q; pass idle: m; pass give: m provides p; pass spoil: m destroys p;
        pass chain: m requires p provides q; pass want: m requires p;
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
    assert!(essential("{ give; want; }").is_empty());
    assert!(essential("{ sure; give; need; }").is_empty());
    assert!(essential("requires p { give; need; }").is_empty());
}

/// Runs the essential passes and the first `budget` others, as bisection does. Tells whether all had what they need.
fn run(
    schedule: &Schedule,
    nodes: &[Node],
    essential: &[bool],
    budget: &mut usize,
    holds: &mut [bool],
) -> bool {
    nodes.iter().all(|node| match &schedule.outline().steps[node.step].kind {
        StepKind::Repeat(_) => (0..schedule.rounds(node.step).unwrap())
            .all(|_| run(schedule, &node.body, essential, budget, holds)),
        StepKind::Pass(_) if !essential[node.step.index()] && *budget == 0 => true,
        StepKind::Pass(pass) => {
            *budget -= usize::from(!essential[node.step.index()]);
            let sound = pass.requires.iter().all(|effect| holds[effect.property.index()]);
            pass.destroys.iter().for_each(|effect| holds[effect.property.index()] = false);
            pass.provides.iter().for_each(|effect| holds[effect.property.index()] = true);
            sound
        }
        _ => unreachable!("the pipelines have no other steps"),
    })
}

fn random_pipeline(rng: &mut fastrand::Rng) -> String {
    let (mut items, mut steps, mut depth) = (String::new(), String::new(), 0);
    for pass in 0..rng.usize(3..9) {
        items += &format!("{}pass x{pass}: m", if rng.u8(..3) == 0 { "required " } else { "" });
        for keyword in ["requires", "provides", "destroys"] {
            if rng.u8(..5) < 2 {
                items += &format!(" {keyword} p{}", rng.u8(..2));
            }
        }
        items += ";\n";
        match rng.u8(..5) {
            0 => (steps, depth) = (steps + "repeat 3 { ", depth + 1),
            1 if depth > 0 => (steps, depth) = (steps + "} ", depth - 1),
            _ => {}
        }
        steps += &format!("x{pass}; ");
    }
    format!("level m; property p0, p1;\n{items}pipeline t: m requires p0 {{ {steps}{}}}", "} ".repeat(depth))
}

#[test]
fn at_every_bisection_limit_each_pass_has_what_it_requires() {
    let (mut rng, mut sound, mut needed) = (fastrand::Rng::with_seed(1), 0, 0);
    for text in std::iter::repeat_with(|| random_pipeline(&mut rng)).take(1000) {
        let Ok(schedule) = try_schedule(&text, &Settings::new()) else { continue };
        let survives = |essential: &[bool]| {
            (0..60)
                .all(|mut limit| run(&schedule, schedule.nodes(), essential, &mut limit, &mut [true, false]))
        };
        assert!(survives(&schedule.essential().raw), "{text}");
        let steps = schedule.outline().steps.indices();
        let only_required: Vec<bool> = steps.map(|step| schedule.instance(step).is_required()).collect();
        sound += 1;
        needed += usize::from(!survives(&only_required));
    }
    assert!(sound > 150 && needed > 10, "{sound} pipelines were sound, and {needed} needed an optional pass");
}

#[test]
fn taking_out_a_few_passes_at_a_time_agrees_with_the_whole_check() {
    let (mut rng, mut unsound) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..1000 {
        let text = random_pipeline(&mut rng);
        let Ok(schedule) = try_schedule(&text, &Settings::new()) else { continue };
        let mut passes: Vec<pipeline_outline::StepId> =
            schedule.passes().iter().map(|pass| pass.id().into()).collect();
        rng.shuffle(&mut passes);
        let (needs, mut removed) =
            (pipeline_outline::Needs::new(&schedule), std::collections::HashSet::new());
        for latest in passes.chunks(rng.usize(1..3)) {
            removed.extend(latest);
            let is_sound = schedule.check_without(&removed).is_ok();
            assert_eq!(needs.unmet(&removed, latest).is_none(), is_sound, "{text} without {removed:?}");
            if !is_sound {
                unsound += 1;
                removed.retain(|pass| !latest.contains(pass));
            }
        }
    }
    assert!(unsound > 30, "{unsound}");
}
