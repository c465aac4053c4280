//! Emits the name, size and alignment of the struct of every sType.

use crate::model::{Abi, Model};

/// The layouts to emit, in the order that `vk::StructType` expects: 64-bit targets, i686 Linux,
/// other 32-bit targets.
const ABIS: [Abi; 3] = [
    Abi { pointer: 8, alignment_of_u64: 8 },
    Abi { pointer: 4, alignment_of_u64: 4 },
    Abi { pointer: 4, alignment_of_u64: 8 },
];

pub fn emit(model: &Model) -> String {
    let mut all: Vec<_> = model.structs().filter_map(|it| Some((it.s_type?, it))).collect();
    all.sort_by_key(|&(s_type, _)| s_type);
    let mut text = "use super::struct_type::{StructType, row};\n\n".to_string();
    text += "pub static STRUCT_TYPES: &[StructType] = &[\n";
    for (s_type, item) in all {
        let layouts = ABIS.map(|abi| model.layout(item, abi));
        text += &format!("    row({s_type}, {:?}, {layouts:?}),\n", item.name);
    }
    text + "];"
}
