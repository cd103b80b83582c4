//! Assembles WGSL from the templates under `shaders/`.
//!
//! naga bounds every loop with a counter, which stops drivers from unrolling it and so pushes arrays out of registers.
//! Lines that start with `#` are therefore `minijinja` statements, and `#for` unrolls at assembly time.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig};

use super::dispatch::Variant;

static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().line_statement_prefix("#").build().expect("the syntax is constant"));
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_keep_trailing_newline(true);
    templates.set_loader(|path| Ok(SHADERS.get_file(path).and_then(|file| file.contents_utf8()).map(str::to_owned)));
    templates
});

pub struct Storage {
    pub name: String,
    pub read_only: bool,
}

pub struct Source {
    pub wgsl: String,
    /// Binding 0 is `p`; these follow in order.
    pub storage: Vec<Storage>,
}

pub fn assemble(variant: &Variant) -> Result<Source, minijinja::Error> {
    let defines: BTreeMap<_, _> = variant.defines.iter().map(|(name, value)| (name, value)).collect();
    let body = TEMPLATES.get_template(variant.shader)?.render(defines)?;
    let fields: Vec<_> = variant.params.iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
    let mut wgsl =
        format!("struct Params {{ {} }}\n@group(0) @binding(0) var<uniform> p: Params;\n", fields.join(", "));
    let mut storage = Vec::new();
    for line in body.lines() {
        if let Some((access, rest)) = line.strip_prefix("var<storage").and_then(|rest| rest.split_once("> ")) {
            let name = rest.split(':').next().unwrap_or_default().to_owned();
            storage.push(Storage { name, read_only: !access.contains("read_write") });
            let _ = write!(wgsl, "@group(0) @binding({}) ", storage.len());
        }
        wgsl.push_str(line);
        wgsl.push('\n');
    }
    Ok(Source { wgsl, storage })
}
