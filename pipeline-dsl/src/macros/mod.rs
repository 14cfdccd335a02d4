//! The ways in for macros. `pipeline-macros` only forwards to these.

mod expression;
mod flatten;
mod header;
mod host;

use std::path::{Path, PathBuf};

use proc_macro2::{Span as RustSpan, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

pub use self::expression::expand_expression;
use self::header::{Header, string};
use self::host::Error;
pub use self::host::Host;
use crate::compile::{Compilation, compile};
use crate::diagnostic::Diagnostic;
use crate::emit;
use crate::load::{DiskLoader, Request, Root};
use crate::source::{SourceMap, Span};

/// `pipelines! { ITEMS }`
pub fn expand_items(input: TokenStream, host: Host) -> TokenStream {
    with_header(input, "pipelines", |header, items| {
        let name = items.first().map(|token| (host.file)(token.span())).unwrap_or_default();
        let flat = flatten::flatten(items, host)?;
        let root = Root::Text { name, text: flat.text.clone(), base: package_folder() };
        let compilation = header.compile(vec![root]);
        let program = &compilation.program;
        let is_inline = |span: Span| program.roots.contains(&span.file);
        // What lies in another file is shown at the first import.
        let import = program.imports.iter().map(|import| import.span).find(|&span| is_inline(span));
        let elsewhere = import.map_or(RustSpan::call_site(), |span| flat.span(span.start));
        let place = |span: Span| if is_inline(span) { flat.span(span.start) } else { elsewhere };
        let report = |diagnostic: &Diagnostic| match diagnostic.span().filter(|&span| is_inline(span)) {
            Some(span) => (
                flat.span(span.start),
                flat.span(span.end.saturating_sub(1).max(span.start)),
                brief(diagnostic, &compilation),
            ),
            None => in_full(diagnostic, &compilation, elsewhere),
        };
        Ok(finish(&compilation, &report, || header.emit(&compilation, &place)))
    })
}

/// `include_pipelines!("FILE")`
pub fn expand_file(input: TokenStream) -> TokenStream {
    with_header(input, "include_pipelines", |header, input| {
        let [(root, span)] = <[_; 1]>::try_from(files(input)?)
            .map_err(|_| Error::new(RustSpan::call_site(), "expected the path of one .pipeline file"))?;
        let compilation = header.compile(vec![root]);
        Ok(finish(&compilation, &|diagnostic| in_full(diagnostic, &compilation, span), || {
            header.emit(&compilation, &|_| span)
        }))
    })
}

/// `export_pipelines!("FILE", …)`
pub fn expand_export(input: TokenStream) -> TokenStream {
    with_header(input, "export_pipelines", |header, input| {
        let (mut checks, mut sources) = (TokenStream::new(), SourceMap::default());
        for (root, span) in files(input)? {
            let mut compilation = header.compile(vec![root]);
            // Warnings are shown where the file is included.
            compilation.diagnostics.retain(Diagnostic::is_error);
            checks.extend(finish(
                &compilation,
                &|diagnostic| in_full(diagnostic, &compilation, span),
                TokenStream::new,
            ));
            compilation.sources.iter().for_each(|(_, source)| _ = sources.add(source.clone()));
        }
        checks.extend(emit::export(&sources));
        Ok(checks)
    })
}

/// Reads the `#![…]` lines, fetches the files of other crates if that is still to do, and then expands.
fn with_header(
    input: TokenStream,
    name: &str,
    expand: impl FnOnce(&Header, Vec<TokenTree>) -> Result<TokenStream, Error>,
) -> TokenStream {
    let expanded = Header::parse(input).and_then(|(header, rest)| match header.fetch(name, &rest) {
        Some(fetch) => Ok(fetch),
        None => expand(&header, rest),
    });
    expanded.unwrap_or_else(Error::into_tokens)
}

fn files(input: Vec<TokenTree>) -> Result<Vec<(Root, RustSpan)>, Error> {
    let paths =
        input.into_iter().filter(|token| !matches!(token, TokenTree::Punct(comma) if comma.as_char() == ','));
    paths.map(|token| Ok((Root::File(package_folder().join(string(&token)?)), token.span()))).collect()
}

/// The package's folder. Where that is below the working directory, as under Cargo, it is relative, so that
/// messages are short and generated code does not depend on where it was built.
fn package_folder() -> PathBuf {
    let folder = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let relative = std::env::current_dir()
        .ok()
        .and_then(|current| folder.strip_prefix(current).ok().map(Path::to_owned));
    relative.unwrap_or(folder)
}

impl Header {
    fn compile(&self, roots: Vec<Root>) -> Compilation {
        let include_paths = self.include_paths.iter().map(|path| package_folder().join(path)).collect();
        compile(
            &Request { roots, include_paths, libraries: self.libraries.clone(), ..Request::default() },
            &mut DiskLoader::default(),
        )
    }

    fn emit(&self, compilation: &Compilation, span: &dyn Fn(Span) -> RustSpan) -> TokenStream {
        let runtime = self.runtime();
        let library = &|label: &str| self.library_paths.get(label.parse::<usize>().ok()?).cloned();
        // `rustc` reports what is no type better than we could.
        let (items, is_type) =
            (emit::Items::Types { registry: self.registry, boxed: self.boxed }, |_: &TokenStream| true);
        let options = emit::Options { runtime, library, items, span, is_type, is_read: false };
        let (mut public, mut private) = (TokenStream::new(), TokenStream::new());
        emit::emit(compilation, &options, &mut |item| public.extend(item), &mut |item| private.extend(item));
        public.extend(emit::private_block(private));
        public
    }
}

/// The first and last token to underline, and the message.
type Report = (RustSpan, RustSpan, String);

/// The diagnostics, a dependency on each file, and the code if there is no error.
fn finish(
    compilation: &Compilation,
    report: &dyn Fn(&Diagnostic) -> Report,
    code: impl FnOnce() -> TokenStream,
) -> TokenStream {
    // Without these, editing a file would not rebuild the crate.
    let paths = compilation.sources.iter().filter_map(|(_, file)| file.path.as_ref()?.to_str());
    let mut out = quote!(#(const _: &[u8] = ::core::include_bytes!(#paths);)*);
    for diagnostic in &compilation.diagnostics {
        let (first, last, message) = report(diagnostic);
        if diagnostic.is_error() {
            // `Span::join` is not stable, but an error covers its macro call from the first token to the last.
            out.extend(quote_spanned!(first=> ::core::compile_error!));
            out.extend(quote_spanned!(last=> { #message }));
        } else {
            // Nor can a macro warn, except through a lint.
            let warning = quote_spanned!(first=> pipeline_warning);
            out.extend(quote!(const _: () = { #[deprecated(note = #message)] const fn pipeline_warning() {} #warning() };));
        }
    }
    if !compilation.has_errors() {
        out.extend(code());
    }
    out
}

/// For a place that `rustc` cannot quote: our own rendering, less the word that `rustc` puts before it.
fn in_full(diagnostic: &Diagnostic, compilation: &Compilation, span: RustSpan) -> Report {
    let text = diagnostic.render(&compilation.sources, false);
    (span, span, text.trim_start_matches("error").trim_start_matches("warning").replacen("]:", "]", 1))
}

/// For a place that `rustc` quotes itself.
fn brief(diagnostic: &Diagnostic, compilation: &Compilation) -> String {
    let primary =
        diagnostic.primary.iter().map(|label| label.message.clone()).filter(|message| !message.is_empty());
    let labels = diagnostic
        .labels
        .iter()
        .map(|label| format!("{}: {}", compilation.sources.location(label.span), label.message));
    let notes =
        primary.chain(labels).chain(diagnostic.notes.iter().cloned()).map(|note| format!("\nnote: {note}"));
    let helps = diagnostic.helps.iter().map(|help| format!("\nhelp: {help}"));
    format!("[{}] {}{}", diagnostic.code.id(), diagnostic.message, notes.chain(helps).collect::<String>())
}
