//! A file's own item hides an imported one, and `import … as` keeps names apart.

use std::sync::Arc;

use pipeline_dsl::internal::outline::{Format, Schedule, Settings};
use pipeline_dsl::internal::{self, Compilation, MemoryLoader, Request, Root};

use crate::support::{accept, assert_file, codes, in_crate, schedule, try_schedule};

/// Compiles the first file. Those in `lib/` are on the include path.
fn compile(files: &[(&str, &str)]) -> Compilation {
    let mut loader = MemoryLoader::default();
    files.iter().for_each(|&(path, text)| loader.insert(path, text));
    let request =
        Request { include_paths: vec!["lib".into()], ..Request::new(Root::File(files[0].0.into())) };
    internal::compile(&request, &mut loader)
}

fn with_library(text: &str) -> Compilation {
    compile(&[("user.pipeline", text), ("lib/base.pipeline", LIBRARY)])
}

fn select(compilation: &Compilation, name: &str) -> Schedule {
    assert_eq!(compilation.render(false), "");
    let outline = compilation.program.pipeline(name).unwrap().expansion.as_ref().unwrap().outline.clone();
    Arc::new(outline).select(&Settings::new()).unwrap()
}

const LIBRARY: &str = "level m; level f in m; property p; option fast: bool = true; enum mode: x | y;
    pass dce: m provides p; pass gvn: m requires p; hook late: m;
    pipeline base: m { dce; if fast { gvn as second; } late; }
    target lean extends base { insertAfter second { dce; } }";

#[test]
fn each_file_goes_on_using_its_own_item() {
    let compilation = with_library(
        "import \"base.pipeline\"; property p; option fast: int = 0; pass dce(n: int): m destroys p; enum mode: z;
         target mine extends base { insertBefore gvn { dce(n = fast); } insertAfter dce { gvn; } }",
    );
    assert_eq!(compilation.render(false), "");
    assert_eq!(schedule(&compilation, "mine", "fast=4"), "dce,dce<n=4>,gvn,gvn");
    assert_eq!(schedule(&compilation, "mine", "base::fast=false"), "dce");

    let mut whole = select(&compilation, "mine");
    let printed = whole.print(Format::Text);
    assert!(printed.contains("pass base::dce: m"), "{printed}");
    assert_eq!(select(&accept(&printed), "mine").print(Format::Llvm), whole.print(Format::Llvm));
    assert!(whole.disable(&["base::dce"]).unwrap_err().to_string().contains("it provides `p`"));
    whole.disable(&["dce"]).unwrap();
    assert_eq!(whole.print(Format::Llvm), "dce,gvn,gvn");
}

#[test]
fn a_library_may_gain_a_name_of_any_kind_that_its_user_has() {
    let user = "import \"base.pipeline\"; option how: quick | slow = slow; adaptor wrap: m; pass own: m;
        target mine extends base { override late { if quick == how { own; } wrap { own as mark; } } insertAfter mark { dce; } }";
    for gained in [
        "pass mark, own, wrap: m;",
        "option quick: bool = true; option how: int = 1;",
        "level wrap in m;",
        "hook own: m; hook mark: m; pipeline mine: m { }",
    ] {
        let library = format!("{LIBRARY} {gained}").replace("{ dce; if", "{ dce as GAINED; if");
        let library =
            library.replace(" as GAINED", if gained.starts_with("level") { " as mark" } else { "" });
        let compilation = compile(&[("user.pipeline", user), ("lib/base.pipeline", &library)]);
        assert_eq!(compilation.render(false), "", "{gained}");
        assert_eq!(schedule(&compilation, "mine", "how=quick"), "dce,gvn,own,wrap(own,dce)", "{gained}");
    }
}

#[test]
fn hiding_reaches_the_files_that_import_the_hider() {
    let compilation = compile(&[
        ("user.pipeline", "import \"base.pipeline\"; import \"mid.pipeline\"; pipeline t: m { dce; }"),
        (
            "lib/mid.pipeline",
            "import \"other/base.pipeline\"; import \"../lib/base.pipeline\"; pass dce(n: int = 1): m;",
        ),
        ("lib/other/base.pipeline", ""),
        ("lib/base.pipeline", LIBRARY),
    ]);
    assert_eq!(codes(&compilation), ["W0006"]);
    let outline = &compilation.program.pipeline("t").unwrap().expansion.as_ref().unwrap().outline;
    assert_eq!(outline.passes.values().map(|pass| pass.params.len()).collect::<Vec<_>>(), [1]);
}

#[test]
fn hiding_is_silent_if_the_hidden_item_has_a_prefix() {
    let beside = |imports: &str| {
        let own =
            format!("import \"base.pipeline\"; {imports} pass dce(n: int = 1): m; pipeline t: m {{ dce; }}");
        codes(&compile(&[("user.pipeline", &own), ("base.pipeline", LIBRARY), ("other.pipeline", "")]))
            .join(" ")
    };
    assert_eq!(beside("import \"base.pipeline\" as old;"), "");
    assert_eq!(beside("import \"other.pipeline\" as old;"), "W0006");
}

#[test]
fn a_prefix_works_in_steps_anchors_conditions_and_on_the_command_line() {
    let compilation = with_library(
        "import \"base.pipeline\" as b; pass own(how: b::mode = y): b::m requires b::p;
         target mine extends b::lean { override b::late { if b::fast { own; } } insertBefore b::second { b::dce; } disablePass b::gvn in b::base; }",
    );
    assert_eq!(schedule(&compilation, "mine", ""), "dce,dce,dce,own");
    assert_eq!(schedule(&compilation, "mine", "b::fast=false"), "dce");
    assert_eq!(schedule(&compilation, "b::lean", "b::fast=false"), "dce");
    assert!(compilation.program.pipeline("lean").is_none());
    assert!(
        try_schedule(&compilation, "mine", "fast=false")
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `b::fast`?")
    );
    let whole = select(&compilation, "mine");
    assert_eq!(whole.find("own in b::late").unwrap().len(), 1);
    assert_eq!(whole.find("b::dce[2]").unwrap()[0].name(), "dce");
    assert!(whole.find("dce[2]").unwrap_err().to_string().contains("did you mean `b::dce`?"));
}

#[test]
fn only_the_use_of_a_name_that_two_imports_offer_is_an_error() {
    let with = |rest: &str| {
        let user =
            format!("import \"a.pipeline\";\nimport \"b.pipeline\";\nimport \"c.pipeline\" as c;\n{rest}");
        let side = "import \"base.pipeline\";\npass fold: m;\npipeline own: m { fold; }";
        let files = [
            ("user.pipeline", &*user),
            ("a.pipeline", side),
            ("b.pipeline", side),
            ("c.pipeline", "level cell;"),
            ("lib/base.pipeline", LIBRARY),
        ];
        compile(&files)
    };
    let unused = with("pipeline t: m { dce; }");
    assert_eq!((schedule(&unused, "b::own", ""), codes(&unused)), ("fold".into(), vec![]));
    assert!(unused.program.pipeline("own").is_none());
    let mistakes = "import \"a.pipeline\" as \"a b\";\npass own: m;\npass x: cell;\npass y(c::n: int): d::cell;\npipeline t: m { fold; c::cel { } }";
    assert_file("tests/errors/hiding.stderr", &with(mistakes).render(false));
}

/// The `.pipeline` files of a folder of the checkout, by name.
fn read_all(folder: &str) -> Vec<(String, String)> {
    let paths = std::fs::read_dir(in_crate("..").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "pipeline"));
    paths
        .map(|path| (path.file_name().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn the_references_example_of_a_prefix_replaces_llvms_pass() {
    let user = test_support::Page::read("docs/language.md").blocks("pipeline,llvm").concat();
    let stock: Vec<_> = read_all("targets/llvm/pipelines")
        .into_iter()
        .map(|(name, text)| (format!("lib/{name}"), text))
        .collect();
    let files = [("user.pipeline", user.as_str())]
        .into_iter()
        .chain(stock.iter().map(|(name, text)| (&**name, &**text)));
    let whole = select(&compile(&files.collect::<Vec<_>>()), "mine");
    assert_eq!(whole.find("machine-cse[1]").unwrap()[0].location(), "user.pipeline:6");
}

#[test]
fn the_stock_llvm_files_may_gain_any_name_that_a_released_file_declares() {
    let stock = read_all("targets/llvm/pipelines");
    let with_stock = |user: &str, gained: &str| {
        let text =
            |name: &str, text: &str| format!("{text}{}", if name == "passes.pipeline" { gained } else { "" });
        let library: Vec<_> =
            stock.iter().map(|(name, its)| (format!("lib/{name}"), text(name, its))).collect();
        let library = library.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        compile(&[("user.pipeline", user)].into_iter().chain(library).collect::<Vec<_>>())
    };
    let imports_stock = |text: &str| {
        ["x86", "all", "codegen"].iter().any(|it| text.contains(&format!("import \"{it}.pipeline")))
    };
    let mut checked = 0;
    for (file, user) in read_all("tests/compat/commands").into_iter().filter(|(_, text)| imports_stock(text))
    {
        let before = with_stock(&user, "");
        let program = &before.program;
        let decls = (program.passes.iter().map(|it| &it.decl))
            .chain(program.options.iter().skip(1).map(|it| &it.decl))
            .chain(program.hooks.iter().map(|it| &it.decl))
            .chain(program.pipelines.iter().map(|it| &it.decl))
            .chain(&program.properties);
        let (own, of_stock): (Vec<_>, Vec<_>) =
            decls.partition(|decl| program.roots.contains(&decl.span.file));
        let names: Vec<_> = own
            .iter()
            .map(|decl| &decl.name)
            .filter(|name| of_stock.iter().all(|it| it.name != **name))
            .collect();
        let targets =
            program.pipelines.iter().filter(|it| it.is_target && program.roots.contains(&it.decl.span.file));
        let schedules = |compilation| {
            targets.clone().map(|it| schedule(compilation, &it.decl.name, "")).collect::<Vec<_>>()
        };
        let gains =
            ["pass NAME: module; option NAME: int = 1; property NAME;", "hook NAME: machine-function;"];
        let gained = gains.map(|gain| {
            with_stock(&user, &names.iter().map(|name| gain.replace("NAME", name)).collect::<String>())
        });
        for after in &gained {
            assert_eq!(after.render(false), before.render(false), "{file}");
            assert_eq!(schedules(after), schedules(&before), "{file}");
        }
        checked += names.len();
    }
    assert!(checked >= 2);
}
