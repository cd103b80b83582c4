//! A device that checks every shader and launch, and runs nothing. It needs no GPU or driver.

use std::collections::{BTreeMap, BTreeSet};

use include_dir::Dir;

use super::dispatch::Variant;
use super::source::{SHADERS, assemble, environment};
use super::{Capabilities, Gpu};

impl Gpu {
    /// Ops choose their kernels as they would on an adapter of this kind.
    pub(crate) fn rehearsing(kind: wgpu::DeviceType, binding_bytes: u64) -> Self {
        let required_features = wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64;
        let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor { required_features, ..Default::default() });
        let mut capabilities = Capabilities { binding_bytes, ..Capabilities::of(&device) };
        capabilities.adapter.device_type = kind;
        Self::with_capabilities(device, queue, capabilities)
    }

    /// Notes the variants that were asked for since the last call.
    pub(crate) fn note_variants(&self, seen: &mut Seen) {
        let templates = environment(|path| Some(marked(path, SHADERS.get_file(path)?.contents_utf8()?)));
        for variant in self.shared.kernels.take_variants() {
            if seen.sources.insert(assemble(&variant).unwrap(), variant.clone()).is_none() {
                let defines: BTreeMap<_, _> = variant.defines.into_iter().collect();
                seen.branches.extend(marks(&templates.get_template(variant.shader).unwrap().render(defines).unwrap()));
            }
        }
    }
}

#[derive(Default)]
pub struct Seen {
    pub branches: BTreeSet<String>,
    /// Each WGSL text, with a variant that gives it.
    pub sources: BTreeMap<String, Variant>,
}

/// Each `#if`, `#elif` and `#else` of each shader, and each entry point, as `file:line`.
pub fn shader_branches() -> BTreeSet<String> {
    fn within(folder: &Dir<'_>) -> BTreeSet<String> {
        let own = folder
            .files()
            .flat_map(|file| marks(&marked(file.path().to_str().unwrap(), file.contents_utf8().unwrap())));
        own.chain(folder.dirs().flat_map(within)).collect()
    }
    within(&SHADERS)
}

fn marked(path: &str, source: &str) -> String {
    let mark = |(number, line): (usize, &str)| {
        let opens = ["#if ", "#elif ", "#else", "@compute"].iter().any(|start| line.trim_start().starts_with(start));
        if opens { format!("{line}\n«{path}:{number}»\n") } else { format!("{line}\n") }
    };
    (1..).zip(source.lines()).map(mark).collect()
}

fn marks(text: &str) -> Vec<String> {
    text.split('«').skip(1).filter_map(|rest| Some(rest.split_once('»')?.0.to_owned())).collect()
}
