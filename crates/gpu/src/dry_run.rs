//! A device that checks every shader and launch, and runs nothing. It needs no GPU or driver.

use std::collections::{BTreeMap, BTreeSet};

use super::capabilities::{MATRIX_FEATURES, experimental_features};
use super::dispatch::Variant;
use super::{Capabilities, Gpu, Shaders};

impl Gpu {
    /// Ops choose their kernels as they would on an adapter of this kind, with matrix units of this side.
    pub fn for_dry_runs(kind: wgpu::DeviceType, binding_bytes: u64, matrix_side: Option<u32>) -> Self {
        let required_features = wgpu::Features::SHADER_F64
            | wgpu::Features::SHADER_INT64
            | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS
            | MATRIX_FEATURES;
        let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor {
            required_features,
            experimental_features: experimental_features(),
            ..Default::default()
        });
        let mut capabilities = Capabilities {
            binding_bytes,
            matrix_side,
            ..Capabilities::of(&device, None)
        };
        capabilities.adapter.device_type = kind;
        Self::with_capabilities(device, queue, capabilities, Shaders::on_disk())
    }

    /// Notes the variants that were asked for since the last call.
    pub fn note_variants(&self, seen: &mut Seen) {
        let templates = Shaders::new(|path| Some(marked(path, &Shaders::read(path)?)));
        for variant in self.shared.kernels.take_variants() {
            if seen
                .sources
                .insert(Shaders::on_disk().assemble(&variant).unwrap(), variant.clone())
                .is_none()
            {
                seen.branches.extend(marks(&templates.assemble(&variant).unwrap()));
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
    let folder = Shaders::folder();
    let files = walkdir::WalkDir::new(&folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let paths = files.map(|file| {
        file.path()
            .strip_prefix(&folder)
            .unwrap()
            .to_string_lossy()
            .replace('\\', "/")
    });
    paths
        .flat_map(|path| marks(&marked(&path, &Shaders::read(&path).unwrap())))
        .collect()
}

fn marked(path: &str, source: &str) -> String {
    let mark = |(number, line): (usize, &str)| {
        let opens = ["#if ", "#elif ", "#else", "@compute"]
            .iter()
            .any(|start| line.trim_start().starts_with(start));
        if opens {
            format!("{line}\n«{path}:{number}»\n")
        } else {
            format!("{line}\n")
        }
    };
    (1..).zip(source.lines()).map(mark).collect()
}

fn marks(text: &str) -> Vec<String> {
    text.split('«')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('»')?.0.to_owned()))
        .collect()
}
