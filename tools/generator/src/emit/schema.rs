//! Emits the tables that describe each stored struct's members.

use heck::AsShoutySnakeCase;

use super::{
    names::{field_name, type_name},
    scope::{self, stored_members},
};
use crate::model::{Member, Model, Struct, Type};

/// Members that vk.xml lets be null only in cases that capture's rules remove.
const ALWAYS_PRESENT: [&str; 3] = ["module", "pColorAttachmentFormats", "pStages"];

/// A union with no selector, whose members are the same four words read in three ways.
const RAW_COLOUR: &str = "VkClearColorValue";

pub fn emit(model: &Model) -> String {
    let stored = scope::stored(model);
    let structs: Vec<_> = stored.iter().copied().filter(|it| !it.is_union).collect();
    let mut transient: Vec<_> =
        scope::TRANSIENT.iter().filter_map(|name| model.find_struct(name)?.s_type).collect();
    transient.sort_unstable();
    let mut text = "use super::{Member, Shape::*, Struct, Type::{self, *}};\n".to_string();
    text += "use crate::{Kind, vk};\n\n";
    text += &format!("pub(super) const TRANSIENT: &[u32] = &{transient:?};\n\nschema! {{\n");
    for item in &structs {
        text += &describe(model, item, &stored);
    }
    text + "}"
}

fn static_name(item: &Struct) -> String {
    AsShoutySnakeCase(type_name(&item.name)).to_string()
}

/// Whether `item` is stored only in the chain of another struct.
fn is_chained(item: &Struct, model: &Model, stored: &[&Struct]) -> bool {
    let holds_it =
        |owner: &&Struct| owner.members.iter().any(|it| model.resolve(&it.decl.ty) == item.name);
    !scope::ROOTS.contains(&item.name.as_str()) && !stored.iter().any(holds_it)
}

fn describe(model: &Model, item: &Struct, stored: &[&Struct]) -> String {
    // A chain is flat, and belongs to the struct at its head.
    let is_head = !is_chained(item, model, stored);
    let mut extenders: Vec<_> =
        model.extenders(&item.name).filter(|it| is_head && scope::is_stored(it)).collect();
    extenders.sort_by_key(|it| it.s_type);
    for second in extenders.iter().flat_map(|it| model.extenders(&it.name)) {
        let is_listed = extenders.iter().any(|it| it.name == second.name);
        assert!(is_listed, "{} extends an extender of {}, but not that", second.name, item.name);
    }
    let extenders: Vec<_> = extenders.into_iter().map(static_name).collect();
    let (id, name) = (type_name(&item.name), static_name(item));
    let mut text = format!("{name}: {id} = {:?}, [{}] {{\n", item.s_type, extenders.join(", "));
    for member in stored_members(item) {
        let (name, field) = (&member.decl.name, field_name(&member.decl.name));
        text += &format!("    {field}: {name:?}, {};\n", arguments(model, item, member));
    }
    text + "}\n"
}

/// The arguments of a member's row in `schema!`: its type, its shape, and whether it is unchecked,
/// optional or nullable.
fn arguments(model: &Model, owner: &Struct, member: &Member) -> String {
    let ty = member_type(model, owner, member);
    let mut text = format!("{ty}, {}", shape(owner, member));
    if member.decl.is_pointer() && member.xml.noautovalidity.is_some() {
        text += ", unchecked";
    }
    if ALWAYS_PRESENT.contains(&member.decl.name.as_str()) {
        return text;
    }
    // The attribute has one word for the pointer, if there is one, and then one for the elements.
    let mut optional =
        member.xml.optional.iter().flat_map(|it| it.split(',')).map(|it| it == "true");
    let unchecked = member.xml.noautovalidity.is_some();
    if member.decl.is_pointer() && (optional.next() == Some(true) || unchecked) {
        text += ", optional";
    }
    if ty.starts_with("Handle") && optional.next() == Some(true) {
        text += ", nullable";
    }
    text
}

fn member_type(model: &Model, owner: &Struct, member: &Member) -> String {
    let name = model.resolve(&member.decl.ty);
    match (name, model.type_of(name)) {
        ("VkPipelineCreateFlags", _) => "PipelineFlags".into(),
        ("void", _) if member.xml.len.is_some() => "Byte".into(),
        ("char", _) if member.decl.is_pointer() => "Byte".into(),
        (RAW_COLOUR, _) => "U32".into(),
        (_, Type::Scalar("usize")) => "Size".into(),
        (_, Type::Scalar(it @ ("u16" | "u32" | "i32" | "u64" | "f32"))) => it.to_uppercase(),
        (_, Type::Handle) => format!("Handle(Kind::{})", kind(name, member)),
        (_, Type::Struct(inner)) if inner.is_union => union(model, owner, member, inner),
        (_, Type::Struct(inner)) => format!("Type::Struct(&{})", static_name(inner)),
        _ => panic!("{}::{} has a type with no stored form", owner.name, member.decl.name),
    }
}

fn kind(handle: &str, member: &Member) -> &'static str {
    match handle {
        "VkShaderModule" => "Shader",
        "VkSampler" => "Sampler",
        "VkSamplerYcbcrConversion" => "YcbcrConversion",
        "VkDescriptorSetLayout" => "SetLayout",
        "VkPipelineLayout" => "PipelineLayout",
        "VkRenderPass" => "RenderPass",
        "VkPipeline" => "Graphics",
        _ => panic!("{} is a {handle}, which is no kind of object", member.decl.name),
    }
}

fn union(model: &Model, owner: &Struct, member: &Member, inner: &Struct) -> String {
    let selector = member.xml.selector.as_deref().expect("a stored union has a selector");
    let (index, selector) = earlier(owner, member, selector);
    let values = &model.enums[model.resolve(&selector.decl.ty)];
    let mut text = format!("Union {{ selector: {index}, variants: &[\n");
    for variant in &inner.members {
        let (name, ty) = (&variant.decl.name, member_type(model, inner, variant));
        assert_eq!(shape(inner, variant), "One", "{name} is not a plain value");
        for selection in variant.xml.selection.iter().flat_map(|it| it.split(',')) {
            let value = values[selection];
            text += &format!("        ({value}, Member::new({name:?}, 0, {ty}, One)),\n");
        }
    }
    text + "    ] }"
}

fn shape(owner: &Struct, member: &Member) -> String {
    let length = member.xml.altlen.as_deref().or(member.xml.len.as_deref());
    match (member.array, length) {
        (Some(length), _) => format!("Fixed({length})"),
        _ if member.decl.ty == RAW_COLOUR => "Fixed(4)".into(),
        _ if !member.decl.is_pointer() => "One".into(),
        (_, None) => "Pointer".into(),
        (_, Some("null-terminated")) => "Text".into(),
        (_, Some(length)) => {
            let (shape, count) = match length.strip_suffix(" + 31) / 32") {
                Some(bits) => ("Mask", bits.trim_start_matches('(')),
                None if member.decl.ty == "VkDynamicState" => ("Set", length),
                None => ("Array", length),
            };
            format!("{shape}({})", earlier(owner, member, count).0)
        }
    }
}

/// The member called `name` and its index. Readers need it to come before `member`.
fn earlier<'a>(owner: &'a Struct, member: &Member, name: &str) -> (usize, &'a Member) {
    let before = stored_members(owner).take_while(|it| it.decl.name != member.decl.name);
    before.enumerate().find(|(_, it)| it.decl.name == name).unwrap_or_else(|| {
        panic!(
            "{}::{} depends on `{name}`, which is no earlier member",
            owner.name, member.decl.name
        )
    })
}
