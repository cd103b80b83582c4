//! What a shader declares, as naga reads it: the fields of `Params`, and the storage variables.
//!
//! The shader's source is the only statement of both. The host supplies them by name, and naga decides the layout.

use wgpu::naga::{AddressSpace, Module, ScalarKind, StorageAccess, StructMember, TypeInner};

use super::dispatch::Param;

struct Field {
    name: String,
    offset: usize,
    kind: ScalarKind,
    lanes: usize,
}

pub struct Storage {
    pub name: String,
    pub binding: u32,
    pub is_read_only: bool,
}

pub struct Interface {
    fields: Vec<Field>,
    pub params_bytes: usize,
    /// The parameters go with the launch, and not in a buffer.
    pub is_immediate: bool,
    /// Where `first_group` lies in them, which differs among the parts of a launch.
    pub first_group: Option<usize>,
    pub storage: Vec<Storage>,
}

impl Field {
    fn of(module: &Module, member: &StructMember) -> Result<Self, String> {
        let name = member.name.clone().unwrap_or_default();
        let (kind, lanes) = match module.types[member.ty].inner {
            TypeInner::Scalar(scalar) => (scalar.kind, 1),
            TypeInner::Vector { scalar, size } => (scalar.kind, size as usize),
            _ => return Err(format!("the parameter `{name}` is neither a scalar nor a vector")),
        };
        Ok(Self {
            name,
            offset: member.offset as usize,
            kind,
            lanes,
        })
    }
}

impl Interface {
    pub fn of(module: &Module) -> Result<Self, String> {
        let mut interface = Self {
            fields: Vec::new(),
            params_bytes: 0,
            is_immediate: false,
            first_group: None,
            storage: Vec::new(),
        };
        for (_, variable) in module.global_variables.iter() {
            let name = variable.name.clone().unwrap_or_default();
            let binding = variable.binding.map(|place| place.binding);
            match (variable.space, &module.types[variable.ty].inner, binding) {
                (AddressSpace::Uniform, TypeInner::Struct { members, span }, Some(0)) => {
                    interface.fields = members
                        .iter()
                        .map(|member| Field::of(module, member))
                        .collect::<Result<_, _>>()?;
                    interface.params_bytes = *span as usize;
                }
                (AddressSpace::Storage { access }, _, Some(binding @ 1..)) => {
                    interface.storage.push(Storage {
                        name,
                        binding,
                        is_read_only: access == StorageAccess::LOAD,
                    });
                }
                (AddressSpace::Uniform | AddressSpace::Storage { .. }, ..) => {
                    return Err(format!(
                        "`{name}` is bound wrongly: `Params` takes binding 0, and storage the others"
                    ));
                }
                _ => {}
            }
        }
        let first_group = interface.fields.iter().find(|field| field.name == "first_group");
        interface.first_group = first_group.map(|field| field.offset);
        Ok(interface)
    }

    /// Has the shader take its parameters from the launch, which spares each submission an upload.
    pub fn make_immediate(&mut self, module: &mut Module) {
        self.is_immediate = true;
        for (_, variable) in module.global_variables.iter_mut() {
            if variable.space == AddressSpace::Uniform {
                (variable.space, variable.binding) = (AddressSpace::Immediate, None);
            }
        }
    }

    pub fn layout_entries(&self) -> Vec<wgpu::BindGroupLayoutEntry> {
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: binding == 0,
                min_binding_size: None,
            },
            count: None,
        };
        let storage = self.storage.iter().map(|variable| {
            entry(
                variable.binding,
                wgpu::BufferBindingType::Storage {
                    read_only: variable.is_read_only,
                },
            )
        });
        let params = (!self.is_immediate).then(|| entry(0, wgpu::BufferBindingType::Uniform));
        params.into_iter().chain(storage).collect()
    }

    /// The bytes of `Params`. Fails with the name of a field for which `given` has no value of its type.
    pub fn params(&self, given: &[(&str, Param)]) -> Result<Vec<u8>, &str> {
        let mut bytes = vec![0; self.params_bytes];
        for field in self
            .fields
            .iter()
            .filter(|field| Some(field.offset) != self.first_group)
        {
            let value = given
                .iter()
                .find(|(name, _)| *name == field.name)
                .map(|(_, value)| value);
            let value = value.filter(|value| value.kind == field.kind && value.lanes == field.lanes);
            let value = value.ok_or(field.name.as_str())?.bytes();
            bytes[field.offset..][..value.len()].copy_from_slice(value);
        }
        Ok(bytes)
    }
}
