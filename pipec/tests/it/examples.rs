//! The files in `examples/`, against what the compilers that they describe run.

use pipeline_dsl::internal::{FileId, Node, Rule, parse};

use crate::support::{PIPEC, Sandbox, assert_has, project};

/// rustc dumps no MIR for these, so the recorded lists lack them.
const NOT_DUMPED: &str = "check-force-inline check-call-recursion check-packed-ref check-const-item-mutation \
    function-item-references sanity-check check-live-drops check-drop-recursion known-panics-lint mentioned-items";

fn example(name: &str) -> String {
    std::fs::read_to_string(project().join(format!("examples/{name}.pipeline"))).unwrap()
}

/// The passes of a printed block, each after the blocks around it, for a unit of which these predicates hold.
fn passes(block: &Node<'_>, path: &str, holding: &[&str]) -> Vec<String> {
    let step = |step: &Node<'_>| {
        let name = || path.to_owned() + step.child(Rule::name).unwrap().text.trim_matches('"');
        match (step.rule, step.child(Rule::block)) {
            (Rule::when_step, _) => {
                let test = step.child(Rule::test).unwrap().text;
                let holds = holding.contains(&test.trim_start_matches('!')) != test.starts_with('!');
                let branch = step.all(Rule::block).nth(usize::from(!holds));
                branch.map_or(vec![], |branch| passes(branch, path, holding))
            }
            (Rule::call, Some(body)) => passes(body, &(name() + "/"), holding),
            (Rule::call | Rule::required, None) => vec![name()],
            (_, body) => body.map_or(vec![], |body| passes(body, path, holding)),
        }
    };
    block.parts().flat_map(step).collect()
}

/// The first line of the first case in which `text` does not run the listed passes, and what it does run.
fn first_difference(name: &str, text: &str) -> Option<String> {
    let path = project().join(format!("pipec/tests/inputs/examples/{name}.txt"));
    let (sandbox, cases) = (Sandbox::new(), std::fs::read_to_string(path).unwrap());
    cases.split("\n\n").find_map(|case| {
        let (head, expected) = case.split_once('\n').unwrap();
        let (settings, words): (Vec<_>, Vec<_>) = head.split(' ').partition(|word| word.contains('='));
        let mut args = vec!["print", "-", words[0]];
        args.extend(settings.into_iter().flat_map(|setting| ["--set", setting]));
        let printed = sandbox.run(PIPEC, &args, text).ok();
        let tree = parse(FileId::default(), &printed).0.unwrap();
        let mut found =
            passes(tree.child(Rule::pipeline).unwrap().child(Rule::block).unwrap(), "", &words[1..]);
        found.retain(|pass| NOT_DUMPED.split(' ').all(|lint| lint != pass));
        found.iter().ne(expected.split_whitespace()).then(|| format!("{head}\n{}", found.join(" ")))
    })
}

#[test]
fn each_runs_what_its_compiler_does() {
    for (name, right, wrong) in [
        ("rustc-mir", "size == 0", "size < 2"),
        ("noir-ssa", "when brillig", "when !brillig"),
        ("mlir-sparsifier", "arith-expand; convert-math-to-llvm;", "convert-math-to-llvm; arith-expand;"),
    ] {
        let text = example(name);
        assert_eq!(Sandbox::new().run(PIPEC, &["check", "-", "--deny-warnings"], &text).stderr, "");
        assert_eq!(first_difference(name, &text), None);
        assert_ne!(first_difference(name, &text.replace(right, wrong)), None, "{name} cannot differ");
    }
}

#[test]
fn the_rules_of_order_are_enforced() {
    for (name, edit, error) in [
        ("rustc-mir", "mir-for-ctfe { insertAfter state-transform { add-retag; } }", "`!boxes-elaborated`"),
        ("rustc-mir", "optimized-mir { insertAfter inline { ub-checks; } }", "`!inlined`"),
        ("rustc-mir", "optimized-mir { disablePass lower; }", "is required"),
        ("noir-ssa", "primary { insertAfter shrink { mem2reg; } }", "`!stores-removed`"),
        ("noir-ssa", "primary { insertAfter finish { fold-constants; } }", "`!indices-shifted`"),
        ("noir-ssa", "primary { insertBefore flatten { prune; } }", "`flat`"),
        ("mlir-sparsifier", "sparsifier { insertAfter control-flow { outline-kernels; } }", "`!branches`"),
    ] {
        let text = format!("{}target edited extends {edit}", example(name));
        assert_has(&Sandbox::new().run(PIPEC, &["check", "-"], &text).fails(1), &[error]);
    }
}

#[test]
fn options_reach_the_passes() {
    let args =
        ["print", "-", "sparsifier", "--set=parallelization-strategy=dense-any-loop", "--set=gpu-triple=t"];
    let printed = Sandbox::new().run(PIPEC, &args, &example("mlir-sparsifier")).ok();
    assert_has(
        &printed,
        &["parallelization-strategy = dense-any-loop", "nvvm-attach-target(triple = \"t\")"],
    );
}

#[test]
fn the_readmes_commands_work() {
    let sandbox = Sandbox::new();
    for name in ["rustc-mir", "noir-ssa"] {
        sandbox.write(&format!("examples/{name}.pipeline"), example(name));
    }
    let readme = std::fs::read_to_string(project().join("examples/README.md")).unwrap();
    let commands = readme.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let outcome = sandbox.shell(commands);
    assert_eq!(outcome.stderr, "");
    assert_has(&outcome.stdout, &["check-alignment;", "+     add-retag;"]);
    assert_has(&sandbox.read("noir.html"), &["flatten-cfg"]);
}
