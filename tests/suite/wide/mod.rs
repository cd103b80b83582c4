//! What only `scripts/test --wide` runs.

#[cfg(target_os = "linux")]
mod compilers;
mod huge_pictures;
mod huge_templates;
mod small_memory;
