//! What recipes need of vk.xml and it does not say.

/// The root of a recipe of shader objects, for which Vulkan has only a command's parameters. Each
/// of `pModules` is the code of the create-info at its index, as a stage's `module` is.
const SHADER_OBJECTS: &str = r#"<type category="struct" name="VkShaderObjectsCreateInfo">
    <member><type>uint32_t</type> <name>createInfoCount</name></member>
    <member len="createInfoCount">const <type>VkShaderCreateInfoEXT</type>* <name>pCreateInfos</name></member>
    <member len="createInfoCount">const <type>VkShaderModule</type>* <name>pModules</name></member>
</type>"#;

const SHADER_CREATE_INFO: &str = r#"<type category="struct" name="VkShaderCreateInfoEXT""#;

/// The text of vk.xml, with the root of shader objects added.
///
/// It also marks a shader object's `pSetLayouts` as a pipeline layout's is. vk.xml says
/// `noautovalidity` there because an element may be null, and the pointer is never ignored.
pub fn amended(xml: &str) -> String {
    let (before, after) = xml.split_once(SHADER_CREATE_INFO).expect("vk.xml has shader objects");
    let (members, rest) = after.split_once("pSetLayouts").expect("they have set layouts");
    let members = members.replace(r#"noautovalidity="true""#, r#"optional="false,true""#);
    format!("{before}{SHADER_OBJECTS}{SHADER_CREATE_INFO}{members}pSetLayouts{rest}")
}
