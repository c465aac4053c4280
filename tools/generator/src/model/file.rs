//! Finds the pinned vk.xml, and takes out what is newer than the parser.

use std::{env, fs, path::PathBuf};

use quick_xml::{
    Reader, Writer,
    events::{BytesStart, Event},
};

const PIN: &str = include_str!("../../requirements.txt");

/// The parser panics at an element or attribute that it does not know. No emitter needs these.
const SKIPPED_ELEMENTS: [&str; 3] = ["deprecate", "dynamicstates", "remove"];
const SKIPPED_ATTRIBUTES: [(&str, &str); 3] =
    [("member", "flagsextend"), ("member", "flagsextendmember"), ("name", "alias")];

/// The text of the pinned vk.xml without the skipped parts, or why it cannot be read.
pub fn read() -> Result<String, String> {
    let pinned = PIN.split_once("vulkan-object==").and_then(|it| it.1.split(' ').next());
    let version = pinned.expect("requirements.txt pins a version");
    let tools = env::var_os("VKWARM_TEST_TOOLS").unwrap_or("/var/tmp/vkwarm-test-tools".into());
    let path = PathBuf::from(tools).join(format!("vk-{version}.xml"));
    let text = fs::read_to_string(&path).map_err(|error| {
        format!("cannot read {}: {error}; run tools/generator/fetch-registry", path.display())
    })?;
    without_skipped(&text).map_err(|error| format!("{} is damaged: {error}", path.display()))
}

fn without_skipped(xml: &str) -> quick_xml::Result<String> {
    let is_skipped =
        |tag: &BytesStart| SKIPPED_ELEMENTS.iter().any(|it| it.as_bytes() == tag.name().0);
    let (mut reader, mut writer) = (Reader::from_str(xml), Writer::new(Vec::new()));
    loop {
        match reader.read_event()? {
            Event::Eof => return Ok(String::from_utf8_lossy(writer.get_ref()).into_owned()),
            Event::Start(tag) if is_skipped(&tag) => _ = reader.read_to_end(tag.name())?,
            Event::Empty(tag) if is_skipped(&tag) => {}
            Event::Start(tag) => writer.write_event(Event::Start(kept_attributes(&tag)?))?,
            Event::Empty(tag) => writer.write_event(Event::Empty(kept_attributes(&tag)?))?,
            other => writer.write_event(other)?,
        }
    }
}

fn kept_attributes(tag: &BytesStart) -> quick_xml::Result<BytesStart<'static>> {
    let mut kept = tag.to_owned();
    kept.clear_attributes();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let place = (tag.name().0, attribute.key.0);
        if !SKIPPED_ATTRIBUTES.iter().any(|it| (it.0.as_bytes(), it.1.as_bytes()) == place) {
            kept.push_attribute(attribute);
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_elements_and_attributes_are_taken_out() {
        let xml = r#"<type alias="a"><remove><b/></remove><name alias="c" d="&quot;">e &amp; f</name></type>"#;
        let expected = r#"<type alias="a"><name d="&quot;">e &amp; f</name></type>"#;
        assert_eq!(without_skipped(xml).unwrap(), expected);
    }
}
