//! What surrounds the object in each payload: a version, a section, and at times binary data.

use base64::{Engine, prelude::BASE64_STANDARD};
use bumpalo::Bump;

use super::{
    container::{FileHeader, Name, PayloadError, Tag, varint},
    json::{Json, JsonError},
    limits,
    mapping::MappingError,
};
use crate::Kind;

/// The tag and the JSON section of each kind of object. A YCbCr conversion has none: it is part of
/// its sampler.
const SECTIONS: [(Kind, Tag, &str); 9] = [
    (Kind::Graphics, Tag::Graphics, "graphicsPipelines"),
    (Kind::Compute, Tag::Compute, "computePipelines"),
    (Kind::RayTracing, Tag::RayTracing, "raytracingPipelines"),
    (Kind::Shader, Tag::Shader, "shaderModules"),
    (Kind::PipelineLayout, Tag::PipelineLayout, "pipelineLayouts"),
    (Kind::SetLayout, Tag::SetLayout, "setLayouts"),
    (Kind::Sampler, Tag::Sampler, "samplers"),
    (Kind::RenderPass, Tag::RenderPass, "renderPasses"),
    (Kind::RenderPass2, Tag::RenderPass, "renderPasses2"),
];

/// The tag and the section of objects of `kind`.
pub fn section(kind: Kind) -> Option<(Tag, &'static str)> {
    SECTIONS.iter().find(|section| section.0 == kind).map(|&(_, tag, key)| (tag, key))
}

/// What is wrong with an entry itself.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("it passes the end of the file")]
    Overlong,
    #[error(transparent)]
    Payload(#[from] PayloadError),
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("its payload is not of version 5 or 6")]
    Version,
    #[error("it does not hold the object that it is named for")]
    WrongObject,
    #[error("its code is missing, too large, or not of its stated size")]
    Code,
    #[error(transparent)]
    Mapping(#[from] MappingError),
    #[error(transparent)]
    Recipe(#[from] crate::tree::CanonicalError),
}

pub struct Envelope<'a> {
    pub json: Json<'a>,
    binary: &'a [u8],
}

impl<'a> Envelope<'a> {
    pub fn open(payload: &'a [u8], arena: &'a Bump) -> Result<Self, Damage> {
        let (text, binary) = match memchr::memchr(0, payload) {
            Some(end) => (&payload[..end], &payload[end + 1..]),
            None => (payload, &[][..]),
        };
        let json = Json::parse(text, arena)?;
        match json.get("version").and_then(Json::integer) {
            Some(FileHeader::OLDEST..=FileHeader::NEWEST) => Ok(Self { json, binary }),
            _ => Err(Damage::Version),
        }
    }

    pub fn object(&self, name: Name) -> Result<(Kind, Json<'a>), Damage> {
        let mut sections = SECTIONS.iter().filter(|section| section.1 == name.tag);
        let found = sections.find_map(|&(kind, _, key)| {
            let mut objects = self.json.get(key)?.members().iter();
            Some((kind, objects.find(|it| Json::Text(it.0).handle() == Some(name.hash))?.1))
        });
        match found.ok_or(Damage::WrongObject)? {
            // RenderDoc writes both forms in the first one's section. Only the second has this count.
            (Kind::RenderPass, json) if json.get("correlatedViewMaskCount").is_some() => {
                Ok((Kind::RenderPass2, json))
            }
            object => Ok(object),
        }
    }

    /// The application that a version 5 payload names in place of a link.
    pub fn application(&self) -> Option<u64> {
        self.json.get("application")?.handle()
    }

    /// The SPIR-V of `module`, which is this envelope's object.
    pub fn code(&self, module: Json) -> Option<Vec<u8>> {
        let number = |key| module.get(key)?.integer::<usize>();
        let size = number("codeSize").filter(|&size| size <= limits::ENTRY_SIZE as usize)?;
        match number("varintOffset").zip(number("varintSize")) {
            Some((start, length)) => varint::decode(self.binary.get(start..)?.get(..length)?, size),
            None => {
                let code = BASE64_STANDARD.decode(module.get("code")?.text()?).ok()?;
                (code.len() == size && size.is_multiple_of(4)).then_some(code)
            }
        }
    }
}
