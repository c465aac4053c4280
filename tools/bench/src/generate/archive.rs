//! Writes objects as a recorder would: each once, named by a hash, after its application's link.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use ash::vk;
use serde_json::{Value, json};
use vkwarm_recipe::{
    Hash,
    foz::{Tag, Writer},
};

use super::options::Options;

/// How many objects of each kind an archive has. The first four add up to [`Options::pipelines`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Compute pipelines.
    pub compute: u64,
    /// Whole graphics pipelines.
    pub graphics: u64,
    /// Graphics libraries.
    pub libraries: u64,
    /// Graphics pipelines that link libraries.
    pub links: u64,
    /// Shader modules.
    pub shaders: u64,
}

/// A null handle, as an archive writes it.
pub const NULL: &str = "0000000000000000";

#[derive(Clone, Copy)]
pub enum Class {
    Compute,
    Graphics,
    Library,
    Link,
}

pub struct Archive<W> {
    writer: Writer<W>,
    application: u64,
    written: HashSet<u64>,
    pipelines_left: u64,
    summary: Summary,
}

impl<W: Write> Archive<W> {
    pub fn new(options: &Options, output: W) -> io::Result<Self> {
        let start = if options.compressed { Writer::new } else { Writer::uncompressed };
        let mut writer = start(output)?;
        let payload = json!({
            "version": 6,
            "applicationInfo": {
                "applicationName": options.application, "applicationVersion": 1,
                "engineName": "vkwarm-bench", "engineVersion": 1,
                "apiVersion": vk::API_VERSION_1_3,
            },
            "physicalDeviceFeatures": {"robustBufferAccess": 0},
        })
        .to_string();
        let application = entry_hash(payload.as_bytes());
        writer.entry(Tag::Application, application, payload.as_bytes())?;
        let (written, summary) = Default::default();
        Ok(Self { writer, application, written, pipelines_left: options.pipelines, summary })
    }

    pub fn is_full(&self) -> bool {
        self.pipelines_left == 0
    }

    /// Writes a shader unless the archive has it, and returns its handle.
    pub fn shader(&mut self, code: &[u8]) -> io::Result<String> {
        let name = entry_hash(code);
        if self.begin_object(Tag::Shader, name)? {
            self.writer.shader(name, code)?;
            self.summary.shaders += 1;
        }
        Ok(format!("{name:016x}"))
    }

    /// Writes an object unless the archive has it, and returns its handle.
    pub fn object(&mut self, tag: Tag, section: &str, object: &Value) -> io::Result<String> {
        let object = object.to_string();
        let name = entry_hash(object.as_bytes());
        if self.begin_object(tag, name)? {
            let payload = format!(r#"{{"version":6,"{section}":{{"{name:016x}":{object}}}}}"#);
            self.writer.entry(tag, name, payload.as_bytes())?;
        }
        Ok(format!("{name:016x}"))
    }

    /// Writes a pipeline unless the archive has it, and returns its handle.
    pub fn pipeline(&mut self, class: Class, mut pipeline: Value) -> io::Result<String> {
        pipeline["basePipelineHandle"] = json!(NULL);
        pipeline["basePipelineIndex"] = json!(-1);
        let before = self.written.len();
        let handle = match class {
            Class::Compute => self.object(Tag::Compute, "computePipelines", &pipeline)?,
            _ => self.object(Tag::Graphics, "graphicsPipelines", &pipeline)?,
        };
        if self.written.len() > before {
            self.pipelines_left -= 1;
            *match class {
                Class::Compute => &mut self.summary.compute,
                Class::Graphics => &mut self.summary.graphics,
                Class::Library => &mut self.summary.libraries,
                Class::Link => &mut self.summary.links,
            } += 1;
        }
        Ok(handle)
    }

    pub fn finish(self) -> io::Result<Summary> {
        self.writer.finish().map(|_| self.summary)
    }

    /// Whether the object is new and the archive has room for it. If so, this writes the entry that
    /// links it to the application.
    fn begin_object(&mut self, tag: Tag, name: u64) -> io::Result<bool> {
        if self.is_full() || !self.written.insert(name) {
            return Ok(false);
        }
        let (application, hash) = (format!("{:016x}", self.application), format!("{name:016x}"));
        let link = json!({"application": application, "tag": tag as u8, "hash": hash});
        let payload = json!({"version": 6, "link": link}).to_string();
        self.writer.entry(Tag::Link, entry_hash(payload.as_bytes()), payload.as_bytes())?;
        Ok(true)
    }
}

fn entry_hash(bytes: &[u8]) -> u64 {
    u128::from_be_bytes(Hash::of(bytes).0) as u64
}
