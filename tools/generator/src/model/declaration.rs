//! C declarations, which vk.xml gives as tagged names among plain text.

use vulkan_registry::{Member, MemberContent, Param, ParamContent, Proto, ProtoContent};

/// A member, a parameter, or a command's name with its result.
#[derive(Default)]
pub struct Declaration {
    /// The declared name.
    pub name: String,
    /// The type, without pointers or array bounds.
    pub ty: String,
    /// The rest of the declaration's text, such as `const *` or `[4]`.
    text: String,
}

impl Declaration {
    pub(super) fn of_member(member: &Member) -> Self {
        let mut this = Self::default();
        for content in &member.contents {
            match content {
                MemberContent::Name(name) => this.name.clone_from(name),
                MemberContent::Type(ty) => this.ty.clone_from(ty),
                MemberContent::Text(text) | MemberContent::Enum(text) => this.text += text,
                MemberContent::Comment(_) => {}
            }
        }
        this
    }

    pub(super) fn of_param(param: &Param) -> Self {
        let mut this = Self::default();
        for content in &param.contents {
            match content {
                ParamContent::Name(name) => this.name.clone_from(name),
                ParamContent::Type(ty) => this.ty.clone_from(ty),
                ParamContent::Text(text) => this.text += text,
            }
        }
        this
    }

    pub(super) fn of_proto(proto: &Proto) -> Self {
        let mut this = Self::default();
        for content in &proto.contents {
            match content {
                ProtoContent::Name(name) => this.name.clone_from(name),
                ProtoContent::Type(ty) => this.ty.clone_from(ty),
                ProtoContent::Text(text) => this.text += text,
            }
        }
        this
    }

    /// Whether it is a pointer.
    pub fn is_pointer(&self) -> bool {
        self.text.contains('*')
    }

    /// Whether what it points at is read-only.
    pub fn is_const(&self) -> bool {
        self.text.contains("const")
    }

    pub(super) fn is_bit_field(&self) -> bool {
        self.text.contains(':')
    }

    /// Its array bounds, each a number or a constant's name.
    pub(super) fn bounds(&self) -> impl Iterator<Item = &str> {
        self.text.split('[').skip(1).map(|bound| bound.trim().trim_end_matches(']'))
    }
}
