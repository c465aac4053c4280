//! Emits the `#[repr(C)]` structs and the function types.

use vulkan_registry::RequireContent;

use super::{
    names::{field_name, type_name},
    scope,
};
use crate::model::{self, Declaration, Model, Struct, Type};

pub fn emit(model: &Model) -> String {
    let (mut roots, mut commands) = (scope::ROOTS.to_vec(), Vec::new());
    for (extension, require) in model::requirements(&model.registry) {
        let name = extension.and_then(|it| it.name.as_deref()).unwrap_or_default();
        for content in require.contents.iter().filter(|_| scope::BOUND_EXTENSIONS.contains(&name)) {
            match content {
                RequireContent::Type(ty) => roots.extend(ty.name.as_deref()),
                RequireContent::Command(command) => commands.extend(command.name.as_deref()),
                _ => {}
            }
        }
    }
    let structs = model.closure(&roots, |_| true).into_iter().map(|item| binding(model, item));
    let functions = commands.iter().map(|name| function_type(model, name));
    format!("use std::ffi::c_void;\n\n{}", structs.chain(functions).collect::<String>())
}

fn binding(model: &Model, item: &Struct) -> String {
    let fields = item.members.iter().map(|member| {
        let ty = rust_type(model, &member.decl);
        let ty = member.array.map_or(ty.clone(), |length| format!("[{ty}; {length}]"));
        format!("{}: {ty}", field_name(&member.decl.name))
    });
    let keyword = if item.is_union { "union" } else { "struct" };
    let s_type = item.s_type.map(|value| format!(" = {value}")).unwrap_or_default();
    let fields = fields.collect::<Vec<_>>().join(", ");
    format!("binding!({keyword} {}{s_type} {{ {fields} }});\n", type_name(&item.name))
}

fn function_type(model: &Model, name: &str) -> String {
    let (result, parameters) = model.command(name);
    let parameters: Vec<_> = parameters
        .iter()
        .map(|it| format!("{}: {}", field_name(&it.name), rust_type(model, it)))
        .collect();
    let result = if result.ty == "void" { "" } else { " -> ash::vk::Result" };
    format!(
        "\n/// `{name}`.\npub type {} = unsafe extern \"system\" fn({}){result};\n",
        name.trim_start_matches("vk"),
        parameters.join(", ")
    )
}

fn rust_type(model: &Model, decl: &Declaration) -> String {
    let ty = match (decl.ty.as_str(), model.type_of(&decl.ty)) {
        ("void", _) => "c_void".into(),
        ("char", _) => "std::ffi::c_char".into(),
        ("VkAllocationCallbacks", _) => "ash::vk::AllocationCallbacks<'_>".into(),
        (name, Type::Opaque) => format!("ash::vk::{}", type_name(name)),
        (_, Type::Scalar(scalar)) => scalar.to_string(),
        (_, Type::Handle) => "u64".into(),
        (_, Type::Struct(inner)) => type_name(&inner.name).into(),
    };
    match (decl.is_pointer(), decl.is_const()) {
        // Callers link input and output structs alike, so every pNext has one type.
        _ if decl.name == "pNext" => "*const c_void".into(),
        (true, true) => format!("*const {ty}"),
        (true, false) => format!("*mut {ty}"),
        (false, _) => ty,
    }
}
