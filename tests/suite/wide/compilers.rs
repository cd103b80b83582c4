//! Translates shaders as wgpu's three backends do, and gives the results to real compilers.

use std::fs;
use std::path::Path;
use std::process::Command;

use naga::back::{hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};
use rayon::prelude::*;
use strum::VariantArray;

use crate::every_shader::SEEN;

const HEADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/portability");
const METAL_AS_CPP: &str = "clang -x c++ -std=c++14 -fsyntax-only -fdeclspec -Xclang -cl-single-precision-constant -w";

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
enum Language {
    /// SPIR-V for Vulkan 1.1 without packed dot products, so that naga spells them out.
    OldSpirV,
    SpirV,
    Hlsl,
    Msl,
}

fn checks(policy: BoundsCheckPolicy) -> BoundsCheckPolicies {
    BoundsCheckPolicies {
        index: policy,
        buffer: policy,
        image_load: policy,
        binding_array: BoundsCheckPolicy::Unchecked,
    }
}

fn spir_v(module: &Module, info: &ModuleInfo, is_old: bool) -> Vec<u8> {
    let basic = [
        spv::Capability::Shader,
        spv::Capability::Float64,
        spv::Capability::Int64,
    ];
    let options = spv::Options {
        lang_version: if is_old { (1, 3) } else { (1, 6) },
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        capabilities: is_old.then(|| basic.into_iter().collect()),
        bounds_check_policies: checks(BoundsCheckPolicy::Restrict),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    let entry = spv::PipelineOptions {
        shader_stage: ShaderStage::Compute,
        entry_point: "main".into(),
    };
    bytemuck::pod_collect_to_vec(&spv::write_vec(module, info, &options, Some(&entry)).unwrap())
}

fn hlsl(module: &Module, info: &ModuleInfo) -> String {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_5,
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let entry = hlsl::PipelineOptions {
        entry_point: Some((ShaderStage::Compute, "main".into())),
    };
    let mut text = fs::read_to_string(Path::new(HEADERS).join("dxc.hlsl")).unwrap();
    hlsl::Writer::new(&mut text, &options, &entry)
        .write(module, info, None)
        .unwrap();
    text.lines().map(without_array_cast).collect::<Vec<_>>().join("\n")
}

/// DXC casts 0 to an array, and glslang cannot.
fn without_array_cast(line: &str) -> String {
    match line.strip_suffix("])0;").and_then(|start| start.rsplit_once('(')) {
        Some((before, array)) if before.trim() == "return" => {
            format!("{}]; return zero;", array.replacen('[', " zero[", 1))
        }
        Some((before, _)) => format!("{};", before.trim_end_matches([' ', '='])),
        None => line.to_owned(),
    }
}

fn msl(module: &Module, info: &ModuleInfo) -> String {
    let bound = module
        .global_variables
        .iter()
        .filter_map(|(_, variable)| variable.binding);
    let slot = |place: naga::ResourceBinding| {
        (
            place,
            msl::BindTarget {
                buffer: Some(place.binding as u8),
                mutable: true,
                ..Default::default()
            },
        )
    };
    let resources = msl::EntryPointResources {
        resources: bound.map(slot).collect(),
        sizes_buffer: Some(30),
        ..Default::default()
    };
    let options = msl::Options {
        lang_version: (3, 0),
        per_entry_point_map: [("main".into(), resources)].into(),
        fake_missing_bindings: false,
        bounds_check_policies: checks(BoundsCheckPolicy::Restrict),
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let entry = msl::PipelineOptions {
        entry_point: Some((ShaderStage::Compute, "main".into())),
        ..Default::default()
    };
    msl::write_string(module, info, &options, &entry).unwrap().0
}

/// What each language's compiler has against the shader. Like wgpu, this removes no unused function first.
fn complaints(wgsl: &str) -> Vec<(Language, String)> {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap();
    let validate = |capabilities| {
        Validator::new(ValidationFlags::all(), capabilities)
            .validate(&module)
            .ok()
    };
    // Neither Metal nor DX12 is ever given f64. DX12 has no matrix units, and Metal only those of side 8.
    // Debian's spirv-val is older than cooperative matrices, which `scripts/other-devices matrix` gives to a driver.
    let with_matrices: &[_] = match ["coop_mat8x8", "coop_mat16x16"].map(|name| wgsl.contains(name)) {
        [true, _] => &[Language::Msl],
        [_, true] => &[],
        _ => &[Language::SpirV, Language::Msl],
    };
    let choices = [
        (Capabilities::empty(), Language::VARIANTS),
        (
            Capabilities::FLOAT64 | Capabilities::SHADER_INT64,
            &Language::VARIANTS[..2],
        ),
        (Capabilities::all(), with_matrices),
    ];
    let suits = |(more, languages)| Some((validate(Capabilities::default() | more)?, languages));
    let (info, languages) = choices.into_iter().find_map(suits).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let complaint = |&language: &Language| {
        let (code, line) = match language {
            Language::OldSpirV => (spir_v(&module, &info, true), "spirv-val --target-env vulkan1.1"),
            Language::SpirV => (spir_v(&module, &info, false), "spirv-val --target-env vulkan1.3"),
            Language::Hlsl => (
                hlsl(&module, &info).into(),
                "glslangValidator -D -V -Od -S comp -e main",
            ),
            Language::Msl => (msl(&module, &info).into(), METAL_AS_CPP),
        };
        fs::write(folder.path().join("shader"), code).unwrap();
        let (tool, flags) = line.split_once(' ').unwrap();
        let output = Command::new(tool)
            .args(flags.split(' '))
            .arg("shader")
            .env("CPATH", HEADERS)
            .current_dir(&folder)
            .output();
        let output =
            output.unwrap_or_else(|cause| panic!("{tool} did not start ({cause}): `scripts/test --wide` installs it"));
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (!output.status.success()).then_some((language, said))
    };
    languages.iter().filter_map(complaint).collect()
}

#[test]
fn every_variant_compiles_for_vulkan_dx12_and_metal() {
    let refusals = SEEN.sources.par_iter().flat_map_iter(|(wgsl, variant)| {
        let all = complaints(wgsl).into_iter();
        all.map(move |(language, said)| format!("{language:?} of {variant:?}:\n{said}"))
    });
    let refusals: Vec<_> = refusals.collect();
    println!("{} variants", SEEN.sources.len());
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
}

#[test]
fn the_compilers_catch_the_known_faults_of_translation() {
    let refusing = |unused: &str, value: &str| {
        let wgsl = format!(
            "@group(0) @binding(0) var<storage, read_write> out: array<vec2u>; {unused}
             @compute @workgroup_size(1) fn main() {{ let word = out[0].x; out[0] = {value}; }}"
        );
        let all = complaints(&wgsl).into_iter();
        all.map(|(language, said)| {
            (
                language,
                said.contains("redefinition") || said.contains("already has a body"),
            )
        })
        .collect::<Vec<_>>()
    };
    assert_eq!(refusing("", "max(vec2u(), vec2u(dot4U8Packed(word, 1u)))"), []);
    let zero_twice = refusing(
        "alias Pair = vec2u; fn unused(a: vec2u) -> vec2u { return max(vec2u(), a); }",
        "max(Pair(), out[1])",
    );
    assert_eq!(zero_twice, [(Language::Hlsl, true)]);
    assert_eq!(refusing("", "vec2u(dot4U8Packed(word, word))"), [(Language::Msl, true)]);
}
