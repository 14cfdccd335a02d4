//! The parser is checked in, so that users need not build pest's generator. This keeps it true to the grammar.

use crate::support::assert_file;

#[test]
fn the_parser_is_generated_from_the_grammar() {
    let grammar = include_str!("../../src/syntax/grammar.pest");
    let input = format!("#[grammar_inline = {grammar:?}] pub struct Grammar;");
    let code = pest_generator::derive_parser(input.parse().unwrap(), false).to_string();
    // The generator names `std` or `alloc` as its features say, and other crates of a build can switch those.
    let code =
        code.replace(":: alloc ::", ":: std ::").replace("# [inline]", "\n# [inline]").replace(" \n", "\n");
    let header = "// @generated from grammar.pest by `UPDATE_EXPECT=1 cargo test -p pipeline-dsl grammar`";
    assert_file("src/syntax/grammar.rs", &format!("{header}\n{code}\n"));
}
