//! Assembles WGSL from the templates under `shaders/`.
//!
//! naga bounds every loop with a counter, which stops drivers from unrolling it and so pushes arrays out of registers.
//! Lines that start with `#` are therefore `minijinja` statements, and `#for` unrolls at assembly time.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig};

use super::dispatch::Variant;

pub static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");

static TEMPLATES: LazyLock<Environment<'static>> =
    LazyLock::new(|| environment(|path| Some(SHADERS.get_file(path)?.contents_utf8()?.to_owned())));

pub fn environment(source_of: fn(&str) -> Option<String>) -> Environment<'static> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().line_statement_prefix("#").build().expect("the syntax is constant"));
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_keep_trailing_newline(true);
    templates.set_loader(move |path| Ok(source_of(path)));
    templates
}

pub fn assemble(variant: &Variant) -> Result<String, minijinja::Error> {
    let defines: BTreeMap<_, _> = variant.defines.iter().map(|(name, value)| (name, value)).collect();
    TEMPLATES.get_template(variant.shader)?.render(defines).map(without_aliases)
}

/// naga takes an alias for another type, but gives the HLSL helpers of both one name, which DX12's compilers refuse.
fn without_aliases(mut wgsl: String) -> String {
    let is_boundary = |letter: char| !letter.is_alphanumeric() && letter != '_';
    while let Some((before, rest)) = wgsl.split_once("\nalias ") {
        let Some(((name, meaning), after)) =
            rest.split_once(';').and_then(|(own, after)| Some((own.split_once(" = ")?, after)))
        else {
            break;
        };
        let pieces = [before, after].into_iter().flat_map(|text| text.split_inclusive(is_boundary));
        let spelled_out = |piece| match str::strip_prefix(piece, name).filter(|end| end.starts_with(is_boundary)) {
            Some(end) => [meaning, end],
            None => [piece, ""],
        };
        wgsl = pieces.flat_map(spelled_out).collect();
    }
    wgsl
}
