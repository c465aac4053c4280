//! Turns the model into Rust source. The modules that hold the output are exempt from rustfmt.

mod bindings;
mod constants;
mod features;
mod names;
mod needs;
mod schema;
mod scope;
mod struct_types;

use crate::model::Model;

/// One generated file.
pub struct Output {
    /// The file's path from the workspace's root.
    pub path: &'static str,
    /// The file's contents.
    pub text: String,
}

impl Output {
    /// Puts `body` under the mark that every generated file carries.
    pub fn new(path: &'static str, body: &str) -> Self {
        let mark = "// @generated from vk.xml by `cargo run -p vkwarm-generator`. Do not edit.";
        Self { path, text: format!("{mark}\n\n{}\n", body.trim_end()) }
    }
}

/// Every generated file.
pub fn all(model: &Model) -> Vec<Output> {
    vec![
        Output::new("recipe/src/vk/generated_bindings.rs", &bindings::emit(model)),
        Output::new("recipe/src/vk/generated_constants.rs", &constants::emit(model)),
        Output::new("recipe/src/vk/generated_struct_types.rs", &struct_types::emit(model)),
        Output::new("recipe/src/schema/generated.rs", &schema::emit(model)),
        Output::new("recipe/src/features/generated.rs", &features::emit(model)),
        Output::new("recipe/src/needs/generated_commands.rs", &needs::commands(model)),
        Output::new("recipe/src/needs/generated_extensions.rs", &needs::extensions(model)),
        Output::new("recipe/src/needs/generated_spirv.rs", &needs::spirv(model)),
        Output::new("recipe/src/needs/generated_state.rs", &needs::state(model)),
    ]
}
