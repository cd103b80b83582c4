//! Assembles WGSL from the templates under `shaders/`.
//!
//! naga bounds every loop with a counter, which stops drivers from unrolling it and so pushes arrays out of registers.
//! Lines that start with `#` are therefore `minijinja` statements, and `#for` unrolls at assembly time.

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior};

use super::dispatch::Variant;

/// The templates that kernels are assembled from.
pub struct Shaders(Environment<'static>);

impl Shaders {
    /// `source_of` gives the text of a path under `shaders/`.
    pub fn new(source_of: fn(&str) -> Option<String>) -> Self {
        let syntax = SyntaxConfig::builder().line_statement_prefix("#").build();
        let mut templates = Environment::new();
        templates.set_syntax(syntax.expect("the syntax is constant"));
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_keep_trailing_newline(true);
        templates.set_loader(move |path| Ok(source_of(path)));
        Self(templates)
    }

    pub(super) fn assemble(&self, variant: &Variant) -> Result<String, minijinja::Error> {
        let defines: BTreeMap<_, _> = variant.defines.iter().map(|(name, value)| (name, value)).collect();
        self.0
            .get_template(variant.shader)?
            .render(defines)
            .map(without_aliases)
    }
}

#[cfg(feature = "testing")]
impl Shaders {
    /// Tests read the shaders as they run, so that an edit to one compiles no Rust.
    pub fn on_disk() -> &'static Self {
        static SHADERS: std::sync::LazyLock<Shaders> = std::sync::LazyLock::new(|| Shaders::new(Shaders::read));
        &SHADERS
    }

    /// `MATCHLIGHT_SHADERS` names the folder for a test binary that has been moved.
    pub(super) fn folder() -> std::path::PathBuf {
        let in_checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders");
        std::env::var_os("MATCHLIGHT_SHADERS")
            .unwrap_or(in_checkout.into())
            .into()
    }

    pub(super) fn read(path: &str) -> Option<String> {
        std::fs::read_to_string(Self::folder().join(path)).ok()
    }
}

/// naga takes an alias for another type, but gives the HLSL helpers of both one name, which DX12's compilers refuse.
fn without_aliases(mut wgsl: String) -> String {
    let is_boundary = |letter: char| !letter.is_alphanumeric() && letter != '_';
    while let Some((before, rest)) = wgsl.split_once("\nalias ") {
        let Some(((name, meaning), after)) = rest
            .split_once(';')
            .and_then(|(alias, after)| Some((alias.split_once(" = ")?, after)))
        else {
            break;
        };
        let pieces = [before, after]
            .into_iter()
            .flat_map(|text| text.split_inclusive(is_boundary));
        let spelled_out = |piece| match str::strip_prefix(piece, name).filter(|end| end.starts_with(is_boundary)) {
            Some(end) => [meaning, end],
            None => [piece, ""],
        };
        wgsl = pieces.flat_map(spelled_out).collect();
    }
    wgsl
}
