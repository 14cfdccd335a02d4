//! The `llc` and `opt` commands of LLVM's own tests give LLVM's bytes.

mod shared {
    use crate::support::*;

    #[test]
    #[ignore = "needs the shared inputs"]
    fn a_sample_of_llvms_tests() {
        let shared = std::env::var("PIPELINE_SHARED").expect("PIPELINE_SHARED must name the shared inputs");
        let folder = Folder::new();
        succeed("tar", "-xf", &[&format!("{shared}/llvm/suite.tar.xz"), "-C", &folder.path("")]);
        // A refusal names its flag and writes no wrong byte, so a few may remain.
        for (tool, ours, sample, least, refusals) in
            [("llc", PIPE_LLC, "250", 200, 4), ("opt", PIPE_OPT, "120", 60, 0)]
        {
            let script = [&format!("{shared}/llvm/compare-suite"), tool, ours, &folder.path("suite")];
            let output = run("python3", "", &[&script[..], &["--sample", sample, "--seed", "1"]].concat());
            let report = text(&output.stdout);
            let mut lines: Vec<&str> = report.lines().collect();
            let counts = lines.pop().unwrap_or_else(|| panic!("{}", text(&output.stderr)));
            let same =
                counts.split(", ").find_map(|count| count.strip_suffix(" same")?.parse::<usize>().ok());
            assert!(same > Some(least), "{report}");
            assert!(
                lines.len() <= refusals && lines.iter().all(|line| line.starts_with("refused\t")),
                "{report}"
            );
        }
    }
}
