//! How two stamps differ, in words.

use vkwarm_cache_format::Stamp;

/// The stamp `seen`, which a program's instance reported, with the two fields that driver options
/// can change (vendor and cache UUID) taken from `stamp`.
pub fn without_options(seen: &Stamp, stamp: &Stamp) -> Stamp {
    Stamp { vendor: stamp.vendor, cache_uuid: stamp.cache_uuid, ..seen.clone() }
}

/// The first field in which `other` differs from `stamp`, with both values.
pub fn difference(stamp: &Stamp, other: &Stamp) -> Option<String> {
    differences(stamp, other).into_iter().next()
}

/// Every field in which `other` differs from `stamp`, with both values.
pub fn differences(stamp: &Stamp, other: &Stamp) -> Vec<String> {
    let fields = |stamp| match serde_json::to_value(stamp) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => unreachable!("a stamp is a struct"),
    };
    let pairs = fields(stamp).into_iter().zip(fields(other).into_values());
    let differing = pairs.filter(|((_, ours), theirs)| ours != theirs);
    let describe = |((name, ours), theirs): ((String, _), _)| {
        format!("{name} is {}, not {}", format_field(&name, &theirs), format_field(&name, &ours))
    };
    differing.map(describe).collect()
}

/// A stamp field's value as text. Ids and versions are in hex, as `vkwarm pull` prints them.
fn format_field(field: &str, value: &serde_json::Value) -> String {
    let id = value.as_u64().filter(|_| field != "pointer_width");
    id.map_or_else(|| value.to_string(), |id| format!("{id:#x}"))
}
