//! `pipec view`, in a real browser.

use crate::support::{Sandbox, assert_has};

const HOSTILE: &str = "</script><script>document.title = 'ran'</script> <!-- <img src=x> @SCRIPT@ @DATA@";

fn hostile(sandbox: &Sandbox) {
    let text = format!(
        "level m;\n/// {HOSTILE}\noption o: bool = true;\n/// {HOSTILE}\npass \"<b>\": m;\n/// {HOSTILE}\npipeline p: m {{ \"<b>\"; }}"
    );
    sandbox.write("hostile.pipeline", text);
}

#[test]
fn the_page_is_self_contained_and_holds_no_markup_of_the_authors() {
    let sandbox = Sandbox::new();
    hostile(&sandbox);
    let page = sandbox.pipec(&["view", "hostile.pipeline", "p"]).ok();
    assert_has(&page, &["default-src 'none'"]);
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(["<b>", "<!--", "<img", "://"].iter().all(|part| !page.contains(part)));
}

mod external {
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::*;
    use crate::random;
    use crate::support::amdgpu;

    /// Opens a page for each `(file, name, input)`, in one Chromium, and gives what `probe` returns in each.
    fn browse(sandbox: &Sandbox, pages: &[(&str, &str, Value)], probe: &str) -> Vec<Value> {
        let mut host = include_str!("../inputs/host.html").to_owned();
        for (index, (file, name, input)) in pages.iter().enumerate() {
            let page = sandbox.pipec(&["view", file, name]).ok();
            let helpers = include_str!("../inputs/probe.js");
            let script = format!("<script>{{{helpers} report({index}, () => ({probe})({input}));}}</script>");
            sandbox.write(&format!("{index}.html"), page + &script);
            host += &format!("<iframe src='{index}.html' width=1400 height=900></iframe>");
        }
        sandbox.write("host.html", host);

        let found = |program: &&str| sandbox.shell(&format!("command -v {program}")).status == Some(0);
        let chromium = ["chromium", "chromium-browser"].into_iter().find(found).expect("chromium is on PATH");
        let mut args =
            vec!["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"];
        args.extend([
            "--disable-background-networking",
            "--disable-component-update",
            "--user-data-dir=profile",
        ]);
        if sandbox.shell("id -u").ok() == "0\n" {
            args.push("--no-sandbox");
        }
        let host = sandbox.path("host.html").display().to_string();
        args.extend(["--virtual-time-budget=20000", "--dump-dom", &host]);
        let dom = sandbox.run(chromium, &args, "").ok();
        let results =
            dom.split("id=\"results\">").nth(1).and_then(|rest| rest.split("</script>").next()).unwrap();
        let results: Vec<Value> = serde_json::from_str(results).unwrap();
        assert_eq!(results.len(), pages.len());
        results
    }

    /// The nesting that `pipec print` shows, in the form that the probe's `nesting()` gives.
    fn printed(sandbox: &Sandbox, file: &str, name: &str, settings: &[String]) -> Value {
        fn nesting(steps: &Value) -> String {
            let step = |step: &Value| {
                let name = step["name"].as_str().or(step["kind"].as_str()).unwrap();
                step.get("steps").map_or(name.to_owned(), |inner| format!("{name}({})", nesting(inner)))
            };
            steps.as_array().unwrap().iter().map(step).collect::<Vec<_>>().join(",")
        }
        let mut args = vec!["print", file, name, "--format", "json"];
        args.extend(settings.iter().flat_map(|setting| ["--set", setting]));
        json!(nesting(&serde_json::from_str::<Value>(&sandbox.pipec(&args).ok()).unwrap()["steps"]))
    }

    #[test]
    #[ignore = "needs chromium"]
    fn the_page_lists_what_print_does() {
        let sandbox = Sandbox::new();
        let settings = |cases: &[&str]| -> Vec<Vec<String>> {
            cases.iter().map(|case| case.split_whitespace().map(str::to_owned).collect()).collect()
        };
        let mut cases = vec![
            (amdgpu(), "amdgpu", settings(&["", "opt=O0", "opt=O1", "opt=O3", "opt=Oz"])),
            ("gpu.pipeline".to_owned(), "small-gpu", settings(&["", "opt=O3", "opt=O0 regalloc=greedy"])),
            ("phases.pipeline".to_owned(), "main", settings(&["", "gc=true rounds=3", "gc=true opt=O1"])),
        ];
        for seed in 0..25 {
            let (rng, file) = (&mut Rng::with_seed(seed), format!("{seed}.pipeline"));
            sandbox.write(&file, random::program(rng));
            cases.push((file, "derived", (0..4).map(|_| random::settings(rng)).collect()));
        }
        let pages: Vec<_> =
            cases.iter().map(|(file, name, settings)| (file.as_str(), *name, json!(settings))).collect();
        let probe = "(cases) => cases.map((settings, index) => {
            if (index === 2) $('#show-idle').click();
            choose(settings);
            return nesting();
        })";
        let results = browse(&sandbox, &pages, probe);
        for ((file, name, settings), shown) in cases.iter().zip(&results) {
            let expected: Value =
                settings.iter().map(|settings| printed(&sandbox, file, name, settings)).collect();
            assert_eq!(*shown, expected, "{file} with {settings:?}");
        }
        assert_ne!(results[0][0], results[0][1], "the comparison cannot fail");
    }

    #[test]
    #[ignore = "needs chromium"]
    fn branches_counts_labels_and_what_surely_holds() {
        let probe = "() => {
            choose(['rounds=3']);
            const titles = [...document.querySelectorAll('#picture .title')].map((title) => title.textContent);
            $('[data-property]').click();
            const seen = { titles, clean: names('.pass:not(.dim)'), required: names('.pass.required') };
            $('.pass[data-name=layout]').click();
            seen.forbids = $('#details').textContent.includes('Must not holdrelaxed');
            choose(['rounds=0']);
            return { ...seen, error: $('#error').innerText };
        }";
        let seen = browse(&Sandbox::new(), &[("phases.pipeline", "main", json!(null))], probe).remove(0);
        let expected = json!({
            "titles": [
                "module", "function", "cleanup as early", "repeat 3", "when !tainted && larger(than = rounds)", "then",
                "cleanup(late = true)", "repeat 3", "else", "session as guarded", "maybe",
            ],
            "clean": ["relax"], "required": ["dce"], "forbids": true,
            "error": "These settings are rejected: the repeat at phases.pipeline:23 cannot run 0 rounds",
        });
        assert_eq!(seen, expected);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn the_authors_text_shows_as_text() {
        let sandbox = Sandbox::new();
        hostile(&sandbox);
        let probe = "() => {
            $('.pass').click();
            return [document.title, $('.pass').innerText, $('#docs').innerText, $('#details .docs').innerText];
        }";
        let results = browse(&sandbox, &[("hostile.pipeline", "p", json!(null))], probe);
        assert_eq!(results[0], json!(["p · pipeline", "<b>", HOSTILE, HOSTILE]));
    }

    #[test]
    #[ignore = "needs chromium"]
    fn colours_hooks_properties_search_and_details() {
        let sandbox = Sandbox::new();
        let rejecting = "target picky extends small-gpu { insertAfter gpu-isel { if opt == O0 { reject \"too slow\"; } } }";
        sandbox.write("gpu.pipeline", sandbox.read("gpu.pipeline") + rejecting);
        let probe = "() => {
            const pass = (name) => $(`.pass[data-name=${name}]`);
            const colour = (name) => getComputedStyle(pass(name)).backgroundColor;
            const seen = {
                colours: new Set(['inline', 'gpu-isel', 'wave-alloc'].map(colour)).size,
                sameColour: colour('gpu-isel') === colour('lower-control-flow'),
                hook: pass('machine-cse').closest('.hook').firstChild.innerText,
                emptyHook: $('.empty-hook').innerText,
                fixed: $('[name=verify]').disabled,
            };
            $('[data-property]').click();
            seen.ssa = names('.pass:not(.dim)');
            $('[data-property]').click();
            $('#search').value = 'GPU-';
            $('#search').dispatchEvent(new Event('input'));
            seen.found = names('.pass.match');
            $('#show-idle').click();
            seen.idle = names('.pass.idle');
            pass('lower-control-flow').click();
            seen.details = $('#details').innerText;
            choose(['opt=O0']);
            return { ...seen, follows: $('[name=regalloc]').value, error: $('#error').innerText };
        }";
        let mut seen = browse(&sandbox, &[("gpu.pipeline", "picky", json!(null))], probe).remove(0);
        assert_has(
            seen["details"].take().as_str().unwrap(),
            &["insertAfter phi-elim", "gpu.pipeline:12", "no-phis"],
        );
        assert_has(seen["error"].take().as_str().unwrap(), &["too slow"]);
        let expected = json!({
            "colours": 3, "sameColour": true, "hook": "addSSAOpts", "emptyHook": "addPreISel", "fixed": true,
            "ssa": ["machine-cse", "phi-elim"], "found": ["gpu-isel", "gpu-printer"],
            "idle": ["licm", "fold-operands", "fast-alloc", "greedy-alloc"], "follows": "fast",
            "details": null, "error": null,
        });
        assert_eq!(seen, expected);
    }
}
