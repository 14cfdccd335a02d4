//! `pipec`: checks, shows and debugs compiler pass pipelines.

fn main() -> std::process::ExitCode {
    pipec::main()
}
