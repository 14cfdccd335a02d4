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
        let frames = pages
            .iter()
            .map(|(file, name, input)| Frame { input: input.clone(), ..Frame::new(&[file, name]) });
        open(sandbox, &frames.collect::<Vec<_>>(), probe)
    }

    struct Frame<'a> {
        words: Vec<&'a str>,
        address: &'a str,
        size: (u32, u32),
        input: Value,
    }

    impl<'a> Frame<'a> {
        fn new(words: &[&'a str]) -> Self {
            Self { words: words.to_vec(), address: "", size: (1400, 900), input: Value::Null }
        }
    }

    fn open(sandbox: &Sandbox, pages: &[Frame<'_>], probe: &str) -> Vec<Value> {
        let mut host = include_str!("../inputs/host.html").to_owned();
        for (index, Frame { words, address, size: (width, height), input }) in pages.iter().enumerate() {
            let page = sandbox.pipec(&[&["view"], &words[..]].concat()).ok();
            let helpers = include_str!("../inputs/probe.js");
            let script = format!("<script>{{{helpers} report({index}, () => ({probe})({input}));}}</script>");
            sandbox.write(&format!("{index}.html"), page + &script);
            host += &format!("<iframe src='{index}.html{address}' width={width} height={height}></iframe>");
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
            "clean": ["dce", "relax"], "required": ["dce"], "forbids": true,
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
            search('GPU-');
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
            "ssa": ["gpu-isel", "machine-cse", "phi-elim"], "found": ["gpu-isel", "gpu-printer"],
            "idle": ["licm", "fold-operands", "fast-alloc", "greedy-alloc"], "follows": "fast",
            "details": null, "error": null,
        });
        assert_eq!(seen, expected);
    }

    const STATE: &str = "const state = () => [location.hash, $('[name=opt]').value, $('[name=gc]').checked,
        names('.pass.runs').includes('statepoints'), texts('.option.set span').join()];";

    #[test]
    #[ignore = "needs chromium"]
    fn address_controls_and_picture_agree_through_links_and_back() {
        let probe = format!(
            "async () => {{
                {STATE}
                const seen = [];
                // While a frame loads, a new address would take the place of the old one in the history.
                await new Promise((resolve) => setTimeout(resolve, 1000));
                for (const move of [
                    () => (location.hash = 'opt=O3&gc=true'),
                    () => $('[data-unset=opt]').click(),
                    () => $('[name=gc]').click(),
                    () => history.back(),
                    () => history.go(-2),
                ]) {{
                    await navigate(move);
                    seen.push(state());
                }}
                return seen;
            }}"
        );
        let seen = open(&Sandbox::new(), &[Frame::new(&["phases.pipeline", "main", "--set=opt=O0"])], &probe);
        let expected = json!([
            ["#opt=O3&gc=true", "O3", true, true, "opt,gc"],
            ["#gc=true", "O2", true, true, "gc"],
            ["#defaults", "O2", false, false, ""],
            ["#gc=true", "O2", true, true, "gc"],
            ["", "O0", false, false, "opt"],
        ]);
        assert_eq!(seen[0], expected);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn a_link_holds_all_settings_and_its_mistakes_are_named() {
        let words = ["phases.pipeline", "main", "--set=opt=O0", "-I", "my parts"];
        let frames = ["#gc=true", "#defaults", "#opt=o0&nope=3&gc=true&rounds=x"];
        let frames = frames.map(|address| Frame { address, ..Frame::new(&words) });
        let probe = format!(
            "() => {{ {STATE} return [state(), $('#command').innerText, texts('#notice:not([hidden])')]; }}"
        );
        let sandbox = Sandbox::new();
        sandbox.write("my parts/empty.pipeline", "");
        let seen = open(&sandbox, &frames, &probe);
        let command = "pipec print phases.pipeline main -I 'my parts' --set gc=true";
        assert_eq!(seen[0], json!([["#gc=true", "O2", true, true, "gc"], command, []]));
        assert_eq!(seen[1][0], json!(["#defaults", "O2", false, false, ""]));
        assert_eq!(seen[2][1], command);
        let notice = ["opt takes O0, O1", "not o0", "no option nope", "rounds takes a 64-bit integer"];
        assert_has(seen[2][2][0].as_str().unwrap(), &notice);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn at_any_size_matches_are_in_sight_and_options_are_whole() {
        let probe = "() => {
            search('machine-');
            const hidden = [];
            for (let step = 0; step < texts('#picture .match').length; step++) {
                enter();
                const { left, top, width, height } = $('.current').getBoundingClientRect();
                const isOnTop = $('.current').contains(document.elementFromPoint(left + width / 2, top + height / 2));
                const isCentral = innerWidth > 900 || (top > innerHeight / 4 && top < (innerHeight * 3) / 4);
                if (!isOnTop || !isCentral) hidden.push($('.current').innerText);
            }
            const edge = $('#settings').getBoundingClientRect().right;
            const cut = [...document.querySelectorAll('.option span, .option [name], .label')].filter((node) =>
                node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 2
                || (node.closest('.option') && node.getBoundingClientRect().right > edge));
            return [hidden, cut.map((node) => node.name ?? node.innerText), names('.pass.dim'), names('.match').length > 10];
        }";
        let amdgpu = amdgpu();
        let frames = [(1280, 720), (900, 700), (400, 700)]
            .map(|size| Frame { size, ..Frame::new(&[&amdgpu, "amdgpu"]) });
        assert_eq!(open(&Sandbox::new(), &frames, probe), vec![json!([[], [], [], true]); 3]);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn a_pass_shows_its_instances_as_explain_does() {
        let probe = "() => {
            $('.pass[data-name=si-lower-control-flow]').click();
            choose(['opt=O0']);
            const seen = { verdict: $('.verdict').innerText, instances: texts('.instance'), fails: texts('.term.fails') };
            [...document.querySelectorAll('.instance')].find((it) => it.innerText.includes('runs')).firstChild.click();
            return { ...seen, place: [...$('.place').childNodes].map((it) => it.tagName ? `\\`${it.innerText}\\`` : it.data).join('') };
        }";
        let (sandbox, amdgpu) = (Sandbox::new(), amdgpu());
        let seen = open(&sandbox, &[Frame::new(&[&amdgpu, "amdgpu"])], probe).remove(0);
        let explained =
            sandbox.pipec(&["explain", &amdgpu, "amdgpu", "si-lower-control-flow", "--set=opt=O0"]).ok();
        let instances: Vec<_> =
            explained.lines().filter(|line| line.starts_with("si-lower-control-flow")).collect();
        assert_eq!(seen["instances"], json!(instances));
        assert_has(&explained, &[&format!("where:   {}\n", seen["place"].as_str().unwrap())]);
        assert_has(seen["verdict"].as_str().unwrap(), &["does not run, but 1 of the 2 instances does."]);
        assert_has(seen["fails"][0].as_str().unwrap(), &[" is false"]);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn a_property_has_ends_and_the_search_is_an_editors() {
        let sandbox = Sandbox::new();
        let text = "level m;
            /// Made by `make`.
            property p;
            pass make: m provides p;  pass keep, sink-more: m;  pass end: m destroys p;
            hook sinks: m { sink-more; }
            hook unused-sink: m;
            pipeline main: m { keep; if opt > O0 { make; } keep; end; if opt == O3 { sinks; } unused-sink; }";
        sandbox.write("p.pipeline", text);
        let probe = "() => {
            $('[data-property]').click();
            const seen = { holds: texts('.stretch'), code: texts('#details .docs code') };
            choose(['opt=O0']);
            Object.assign(seen, { then: texts('.stretch'), dim: names('.dim'), lanes: texts('.lane.property') });
            search('sink');
            seen.steps = [false, false, false, false, true].map((back) => `${enter(back)} ${$('.current').innerText}`);
            return seen;
        }";
        let expected = json!({
            "holds": ["From make[1], which provides it, to end[1], which destroys it."], "code": ["make"],
            "then": ["Nowhere, under these settings."], "dim": [], "lanes": ["p"],
            "steps": ["1 of 3 sinks", "2 of 3 sink-more", "3 of 3 unused-sink", "1 of 3 sinks", "3 of 3 unused-sink"],
        });
        assert_eq!(open(&sandbox, &[Frame::new(&["p.pipeline", "main"])], probe)[0], expected);
    }

    #[test]
    #[ignore = "needs chromium"]
    fn the_phases_of_a_long_pipeline_start_folded() {
        let sandbox = Sandbox::new();
        let (passes, phases) = ("a; ".repeat(30), "phase; ".repeat(9));
        let text = format!(
            "level m; pass a, needle: m; pipeline phase: m {{ {passes} }} hook last: m {{ {passes} needle; }}
             pipeline main: m {{ a; {phases} last; }}"
        );
        sandbox.write("long.pipeline", text);
        let probe = "() => {
            const visible = () => [...document.querySelectorAll('.pass')].filter((pass) => pass.offsetParent).length;
            const moves = [() => 0, () => $('.hook > .title').click(), () => (search('needle'), enter()),
                () => $('#unfold').click(), () => $('#fold').click()];
            return moves.map((move) => (move(), visible()));
        }";
        assert_eq!(
            open(&sandbox, &[Frame::new(&["long.pipeline", "main"])], probe)[0],
            json!([1, 31, 62, 302, 1])
        );
    }
}
