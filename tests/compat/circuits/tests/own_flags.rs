//! A driver keeps its own flags, even those whose names the runtime has come to use.

use clap::Parser;
use pipeline_runtime::driver::Flags;

#[derive(Parser)]
struct Cli {
    #[arg(long)]
    with: Option<String>,
    #[arg(long, alias = "show-instances")]
    verbose: bool,
    #[command(flatten)]
    flags: Flags,
    #[arg(long = "print-after-all", id = "print-after-all")]
    print_after_all: bool,
    #[arg(long)]
    print_dir: Option<u32>,
}

#[test]
fn the_drivers_flags_keep_their_names() {
    let cli = Cli::parse_from(["c", "--with=lto", "--show-instances", "--print-after-all", "--print-dir=3"]);
    assert_eq!((cli.with.as_deref(), cli.print_dir), (Some("lto"), Some(3)));
    assert!(cli.verbose && cli.print_after_all);
    assert_eq!(cli.flags, Flags::default());
}

#[test]
fn the_runtimes_get_a_prefix_only_where_they_must() {
    let cli =
        Cli::parse_from(["c", "--pipeline-with=a:b", "--pipeline-print-after-all", "--print-before-all"]);
    assert_eq!(cli.flags.with, [("a".into(), "b".into())]);
    assert!(cli.flags.print_after_all && cli.flags.print_before_all && !cli.print_after_all);
}
