//! The header of the file, and the header of each entry.

use std::fmt;

use crate::Kind;

const MAGIC: &[u8; 12] = b"\x81FOSSILIZEDB";

pub const FILE_HEADER_SIZE: u64 = 16;

/// Whether a file that starts with `bytes` is a Fossilize archive, of any version.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// What the start of a file says it is.
#[derive(Debug, PartialEq, Eq)]
pub enum FileHeader {
    Supported,
    Version(u32),
    Foreign,
}

impl FileHeader {
    pub const OLDEST: u32 = 5;
    pub const NEWEST: u32 = 6;

    pub fn parse(bytes: &[u8]) -> Self {
        match bytes.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk) {
            Some(&version) => match u32::from_be_bytes(version) {
                Self::OLDEST..=Self::NEWEST => Self::Supported,
                other => Self::Version(other),
            },
            None => Self::Foreign,
        }
    }

    pub fn newest() -> Vec<u8> {
        [&MAGIC[..], &Self::NEWEST.to_be_bytes()].concat()
    }
}

/// What an entry holds. The numbers are Fossilize's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Tag {
    /// An application and its features.
    Application = 0,
    /// A sampler.
    Sampler = 1,
    /// A descriptor set layout.
    SetLayout = 2,
    /// A pipeline layout.
    PipelineLayout = 3,
    /// A shader module.
    Shader = 4,
    /// A render pass of either form.
    RenderPass = 5,
    /// A graphics pipeline.
    Graphics = 6,
    /// A compute pipeline.
    Compute = 7,
    /// The fact that an application made an object.
    Link = 8,
    /// A ray-tracing pipeline.
    RayTracing = 9,
}

impl Tag {
    pub(crate) fn from_number(number: u64) -> Option<Self> {
        use Tag::*;
        const ALL: [Tag; 10] = [
            Application,
            Sampler,
            SetLayout,
            PipelineLayout,
            Shader,
            RenderPass,
            Graphics,
            Compute,
            Link,
            RayTracing,
        ];
        ALL.get(usize::try_from(number).ok()?).copied()
    }

    /// The kind of pipeline that entries with this tag hold, if they hold one.
    pub(crate) fn pipeline_kind(self) -> Option<Kind> {
        match self {
            Self::Graphics => Some(Kind::Graphics),
            Self::Compute => Some(Kind::Compute),
            Self::RayTracing => Some(Kind::RayTracing),
            _ => None,
        }
    }
}

/// The tag and hash by which entries refer to each other. The hash is opaque: programs may choose
/// their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub tag: Tag,
    pub hash: u64,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.tag {
            Tag::Application => "application",
            Tag::Sampler => "sampler",
            Tag::SetLayout => "set layout",
            Tag::PipelineLayout => "pipeline layout",
            Tag::Shader => "shader",
            Tag::RenderPass => "render pass",
            Tag::Graphics => "graphics pipeline",
            Tag::Compute => "compute pipeline",
            Tag::Link => "link",
            Tag::RayTracing => "ray-tracing pipeline",
        };
        write!(f, "{what} {:016x}", self.hash)
    }
}

/// What comes before each payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryHeader {
    pub tag: u64,
    pub hash: u64,
    /// The size of the payload as it is stored, which follows the header in the file.
    pub stored: u32,
    pub compression: u32,
    /// The CRC-32 of the stored bytes; 0 when there is none.
    pub crc: u32,
    /// The payload's size once inflated.
    pub size: u32,
}

impl EntryHeader {
    pub const SIZE: usize = 56;
    pub const PLAIN: u32 = 1;
    pub const ZLIB: u32 = 2;

    /// `None` when `bytes` are too few, or do not start with a name in hex.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (name, numbers) = bytes.get(..Self::SIZE)?.split_at(40);
        let name: [u8; 20] = hex::FromHex::from_hex(name).ok()?;
        let (name, numbers) = (name[4..].as_chunks().0, numbers.as_chunks().0);
        let [stored, compression, crc, size] = [0, 1, 2, 3].map(|i| u32::from_le_bytes(numbers[i]));
        let [tag, hash] = [0, 1].map(|i| u64::from_be_bytes(name[i]));
        Some(Self { tag, hash, stored, compression, crc, size })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = format!("{:024x}{:016x}", self.tag, self.hash).into_bytes();
        let numbers = [self.stored, self.compression, self.crc, self.size];
        bytes.extend(numbers.map(u32::to_le_bytes).as_flattened());
        bytes
    }

    /// The entry's name. `None` if its tag is not one that vkwarm reads.
    pub fn name(&self) -> Option<Name> {
        Some(Name { tag: Tag::from_number(self.tag)?, hash: self.hash })
    }
}
