//! Types, and the members of structs.

use std::collections::{BTreeMap, BTreeSet};

use vulkan_registry::{self as xml, RegistryContent, RequireContent, TypeContent, TypesContent};

use super::{
    declaration::Declaration,
    enums::Enums,
    registry::{is_vulkan, requirements},
};

/// What a type's name stands for.
pub enum Type {
    /// A number, an enum or a set of flags, as this Rust type.
    Scalar(&'static str),
    /// A non-dispatchable handle: 64 bits everywhere.
    Handle,
    /// A dispatchable handle, a function pointer, `void`, or a window system's own type.
    Opaque,
    /// A struct or union.
    Struct(Struct),
}

/// A struct or union.
pub struct Struct {
    /// Its Vulkan name.
    pub name: String,
    /// Its sType, if it has one.
    pub s_type: Option<u32>,
    /// Whether its members overlap.
    pub is_union: bool,
    /// The structs that it may be chained to.
    pub extends: Vec<String>,
    /// Its members, including `sType` and `pNext`.
    pub members: Vec<Member>,
}

/// A member of a struct or union.
pub struct Member {
    /// Its name and type.
    pub decl: Declaration,
    /// The number of elements, if it is an array held in place.
    pub array: Option<usize>,
    /// Its attributes, such as `len` and `optional`.
    pub xml: xml::Member,
}

/// The types, and the aliases of types.
pub fn read(
    registry: &xml::Registry,
    enums: &Enums,
) -> (BTreeMap<String, Type>, BTreeMap<String, String>) {
    let excluded = excluded(registry);
    let (mut types, mut aliases) = (BTreeMap::new(), BTreeMap::new());
    for ty in definitions(registry) {
        let name = name_of(ty);
        if let Some(target) = &ty.alias {
            aliases.insert(name, target.clone());
        } else if !excluded.contains(&name) {
            types.insert(name.clone(), classify(name, ty, enums));
        }
    }
    (types, aliases)
}

fn definitions(registry: &xml::Registry) -> impl Iterator<Item = &xml::Type> {
    let all = registry.contents.iter().flat_map(|content| match content {
        RegistryContent::Types(types) => types.contents.as_slice(),
        _ => &[],
    });
    all.filter_map(|content| match content {
        TypesContent::Type(ty) if is_vulkan(&ty.api) => Some(ty),
        _ => None,
    })
}

/// Structs with an sType that only Vulkan SC or an unpublished extension has.
fn excluded(registry: &xml::Registry) -> BTreeSet<String> {
    let has_s_type = |ty: &&xml::Type| members(ty).any(|member| member.values.is_some());
    let mut names: BTreeSet<_> = definitions(registry).filter(has_s_type).map(name_of).collect();
    for content in requirements(registry).flat_map(|(_, require)| &require.contents) {
        if let RequireContent::Type(xml::GeneralRef { name: Some(name), .. }) = content {
            names.remove(name);
        }
    }
    names
}

fn members(ty: &xml::Type) -> impl Iterator<Item = &xml::Member> {
    ty.contents.iter().filter_map(|content| match content {
        TypeContent::Member(member) if is_vulkan(&member.api) => Some(member),
        _ => None,
    })
}

fn name_of(ty: &xml::Type) -> String {
    let inner = ty.contents.iter().find_map(|content| match content {
        TypeContent::Name(name) => Some(name.clone()),
        TypeContent::Proto(proto) => Some(Declaration::of_proto(proto).name),
        _ => None,
    });
    ty.name.clone().or(inner).expect("every type has a name")
}

fn classify(name: String, ty: &xml::Type, enums: &Enums) -> Type {
    let defined_as = ty.contents.iter().find_map(|content| match content {
        TypeContent::Type(inner) => Some(inner.as_str()),
        _ => None,
    });
    match ty.category.as_deref() {
        Some("struct" | "union") => Type::Struct(read_struct(name, ty, enums)),
        Some("handle") if defined_as == Some("VK_DEFINE_NON_DISPATCHABLE_HANDLE") => Type::Handle,
        Some("enum") => Type::Scalar("u32"),
        _ => scalar(defined_as.unwrap_or(&name)).map_or(Type::Opaque, Type::Scalar),
    }
}

fn scalar(c_type: &str) -> Option<&'static str> {
    Some(match c_type {
        "uint8_t" | "char" => "u8",
        "int8_t" => "i8",
        "uint16_t" => "u16",
        "int16_t" => "i16",
        "uint32_t" | "VkFlags" => "u32",
        "int32_t" | "int" => "i32",
        "uint64_t" | "VkFlags64" => "u64",
        "int64_t" => "i64",
        "size_t" => "usize",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}

fn read_struct(name: String, ty: &xml::Type, enums: &Enums) -> Struct {
    let s_type = members(ty).find_map(|member| member.values.as_ref());
    Struct {
        name,
        s_type: s_type.map(|name| enums["VkStructureType"][name] as u32),
        is_union: ty.category.as_deref() == Some("union"),
        extends: ty.structextends.iter().flat_map(|it| it.split(',')).map(Into::into).collect(),
        members: members(ty).map(|member| read_member(member, enums)).collect(),
    }
}

fn read_member(xml: &xml::Member, enums: &Enums) -> Member {
    let decl = Declaration::of_member(xml);
    let bound = |text: &str| text.parse().unwrap_or_else(|_| enums["API Constants"][text] as usize);
    let array = decl.bounds().map(bound).reduce(|a, b| a * b);
    Member { decl, array, xml: xml.clone() }
}
