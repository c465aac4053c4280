//! What a create-info needs: for its structs, its enum values and flags, and the rules in `rules`.

use std::{collections::HashMap, sync::LazyLock};

use super::{NOT_VULKAN, Need, Needs, generated_state as generated, rules};
use crate::{
    schema::{self, Id, Struct},
    tree::{Node, Value},
};

/// The value by which Vulkan's masks say "whatever there is", as `VK_SHADER_STAGE_ALL` does.
const ALL_BITS: u64 = 0x7fff_ffff;

/// An enum or a set of flags.
pub(super) struct Enum {
    pub is_flags: bool,
    /// Each value or bit, by rising value, with its name and the need that brings it.
    pub values: &'static [(u64, &'static str, &'static str)],
}

/// Every format's number, name and the need that brings it, which is empty for Vulkan 1.0's.
pub fn formats() -> &'static [(u64, &'static str, &'static str)] {
    generated::FORMAT.values
}

/// Whether `number` lies in the range of enum values that extensions are given. One that vk.xml
/// lacks may then belong to a newer extension, which a driver can have.
pub fn is_extension_value(number: u64) -> bool {
    (1_000_000_000..1_100_000_000).contains(&number)
}

/// `number` as Vulkan names it in `member` of `schema`, with flags joined by `|`. `None` if the
/// member is no enum and no set of flags. A value or bit that has no name stays a number.
pub fn value_name(schema: &Struct, member: &str, number: u64) -> Option<String> {
    static ENUMS: LazyLock<HashMap<(usize, &str), &Enum>> = LazyLock::new(|| {
        generated::MEMBERS.iter().map(|it| ((it.0 as usize, it.1), it.2)).collect()
    });
    let Enum { is_flags, values } = ENUMS.get(&(schema.id as usize, member))?;
    if !is_flags {
        return Some(
            values.iter().find(|it| it.0 == number).map_or(number.to_string(), |it| it.1.into()),
        );
    }
    if number == 0 || number & ALL_BITS == ALL_BITS {
        return Some(if number == 0 { "0".into() } else { format!("{number:#x}") });
    }
    let bits = values.iter().filter(|it| it.0.is_power_of_two() && it.0 & number != 0);
    let rest = bits.clone().fold(number, |rest, bit| rest & !bit.0);
    let names = bits.map(|bit| bit.1.to_owned()).chain((rest != 0).then(|| format!("{rest:#x}")));
    Some(Vec::from_iter(names).join("|"))
}

/// What the create-info `root` asks of a device.
pub fn of_node(root: &Node) -> Vec<Need> {
    static CHECKS: LazyLock<Vec<Checks>> =
        LazyLock::new(|| schema::STRUCTS.iter().map(|it| Checks::of(it)).collect());
    let mut needs = Needs::default();
    root.walk(&mut |node| {
        CHECKS[node.schema.id as usize].run(node, &mut needs);
        rules::add_compound_needs(node, &mut needs);
    });
    needs.0
}

/// The rows of the need tables that apply to one struct, with its members by index.
struct Checks {
    own: Vec<&'static str>,
    switches: Vec<(usize, &'static str)>,
    enums: Vec<(usize, &'static Enum)>,
}

impl Checks {
    fn of(schema: &Struct) -> Self {
        let index = |id: Id, member| schema.index_of(member).filter(|_| id == schema.id);
        let own = generated::STRUCTS.iter().chain(rules::STRUCTS).filter(|it| it.0 == schema.id);
        let switches = rules::SWITCHES.iter().filter_map(|it| Some((index(it.0, it.1)?, it.2)));
        // Masks of stages in a layout may name stages that the device lacks, as `ALL` does.
        let members = generated::MEMBERS.iter().filter(|it| it.1 != "stageFlags");
        Self {
            own: own.map(|it| it.1).collect(),
            switches: switches.collect(),
            enums: members.filter_map(|it| Some((index(it.0, it.1)?, it.2))).collect(),
        }
    }

    fn run(&self, node: &Node, needs: &mut Needs) {
        let member = |index: usize| node.schema.members[index].name;
        let value = |index| node.values.get(index).unwrap_or(&Value::Null);
        for need in &self.own {
            needs.require(need, node.schema.name);
        }
        for &(index, need) in self.switches.iter().filter(|it| value(it.0).number() != 0) {
            needs.require(need, member(index));
        }
        for &(index, group) in &self.enums {
            let numbers = match value(index) {
                Value::Array(elements) => elements.as_slice(),
                one => std::slice::from_ref(one),
            };
            numbers.iter().for_each(|it| group.check(it.number(), member(index), needs));
        }
    }
}

impl Enum {
    fn check(&self, number: u64, member: &str, needs: &mut Needs) {
        if self.is_flags {
            let is_mask = rules::is_mask(member);
            if is_mask && number & ALL_BITS == ALL_BITS {
                return;
            }
            let bits = self.values.iter().filter(|bit| bit.0 & number != 0);
            bits.for_each(|bit| add_value_needs(bit, is_mask, needs));
        } else if let Ok(index) = self.values.binary_search_by_key(&number, |it| it.0) {
            add_value_needs(&self.values[index], false, needs);
        } else if rules::INDEXED_BY_DRIVERS.contains(&member) && !is_extension_value(number) {
            needs.require(NOT_VULKAN, format!("the unknown value {number} of {member}"));
        }
    }
}

fn add_value_needs(
    &(_, name, need): &(u64, &'static str, &'static str),
    is_wish: bool,
    needs: &mut Needs,
) {
    static FEATURES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let rows = rules::VALUES.iter();
        rows.flat_map(|&(need, names)| names.iter().map(move |&name| (name, need))).collect()
    });
    for need in [need].into_iter().chain(FEATURES.get(name).copied()).filter(|it| !it.is_empty()) {
        let is_not_compiled = rules::NOT_COMPILED.iter().any(|prefix| name.starts_with(prefix));
        needs.add(need, name, is_wish || is_not_compiled);
    }
}
