//! A device that checks every shader and launch, and runs nothing. It needs no GPU or driver.

use std::collections::{BTreeMap, BTreeSet};

use include_dir::Dir;

use super::source::{SHADERS, environment};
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

    /// Since the last call.
    pub(crate) fn shader_branches_taken(&self) -> BTreeSet<String> {
        let templates = environment(|path| Some(marked(path, SHADERS.get_file(path)?.contents_utf8()?)));
        let mut taken = BTreeSet::new();
        for variant in self.shared.kernels.take_variants() {
            let defines: BTreeMap<_, _> = variant.defines.into_iter().collect();
            taken.extend(marks(&templates.get_template(variant.shader).unwrap().render(defines).unwrap()));
        }
        taken
    }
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
