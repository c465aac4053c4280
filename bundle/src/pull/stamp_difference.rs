//! The fields in which two stamps differ, for messages.

use vkwarm_cache_format::Stamp;

pub fn fields(stamp: &Stamp) -> [(&'static str, String); 6] {
    [
        ("vendor", format!("{:#x}", stamp.vendor)),
        ("device", format!("{:#x}", stamp.device)),
        ("pointer_width", stamp.pointer_width.to_string()),
        ("driver_version", format!("{:#x}", stamp.driver_version)),
        ("backend", stamp.backend.name().into()),
        ("cache_uuid", stamp.cache_uuid.to_string()),
    ]
}

pub fn differences(
    ours: &Stamp,
    theirs: &Stamp,
) -> impl Iterator<Item = (&'static str, String, String)> {
    let pairs = fields(ours).into_iter().zip(fields(theirs));
    pairs
        .filter(|(ours, theirs)| ours != theirs)
        .map(|((name, ours), (_, theirs))| (name, ours, theirs))
}

pub fn in_words(ours: &Stamp, theirs: &Stamp) -> String {
    let say = |(name, ours, theirs)| format!("its {name} is {theirs}, not {ours}");
    differences(ours, theirs).map(say).collect::<Vec<_>>().join("; ")
}
