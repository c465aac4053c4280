//! The [`Model`]: vk.xml's types, enums and commands, by name.

use std::collections::{BTreeMap, BTreeSet};

use vulkan_registry::{CommandContent, CommandsContent, Registry, RegistryContent};

use super::{
    amendments::amended,
    declaration::Declaration,
    enums, file,
    types::{self, Struct, Type},
};

/// What the emitters work from.
pub struct Model {
    /// The parsed file, for facts that only one emitter wants.
    pub registry: Registry,
    /// Every type that some version or extension requires, by its Vulkan name.
    pub types: BTreeMap<String, Type>,
    /// Each enum's names and values, without aliases. Plain constants are under `API Constants`.
    pub enums: BTreeMap<String, BTreeMap<String, i128>>,
    aliases: BTreeMap<String, String>,
}

impl Model {
    /// Reads the pinned vk.xml, or says why it cannot.
    pub fn load() -> Result<Self, String> {
        let registry = Registry::parse(&amended(&file::read()?));
        let enums = enums::read(&registry);
        let (types, aliases) = types::read(&registry, &enums);
        Ok(Self { registry, types, enums, aliases })
    }

    /// The name that `name` is an alias of, or else `name`.
    pub fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |target| self.resolve(target))
    }

    /// The type called `name`, or that `name` is an alias of.
    pub fn type_of(&self, name: &str) -> &Type {
        self.types.get(self.resolve(name)).unwrap_or_else(|| panic!("vk.xml lacks {name}"))
    }

    /// The struct or union called `name`, if it is one.
    pub fn find_struct(&self, name: &str) -> Option<&Struct> {
        match self.type_of(name) {
            Type::Struct(found) => Some(found),
            _ => None,
        }
    }

    /// Every struct and union, by name.
    pub fn structs(&self) -> impl Iterator<Item = &Struct> {
        self.types.keys().filter_map(|name| self.find_struct(name))
    }

    /// The structs that may be chained to `name`.
    pub fn extenders<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Struct> {
        self.structs().filter(move |it| it.extends.iter().any(|base| self.resolve(base) == name))
    }

    /// `roots`, and all that they hold, point at or are extended by. A struct that `enter` refuses
    /// is listed, but not looked into.
    pub fn closure(&self, roots: &[&str], enter: impl Fn(&Struct) -> bool) -> Vec<&Struct> {
        let mut seen = BTreeSet::new();
        let mut pending: Vec<&Struct> =
            roots.iter().filter_map(|it| self.find_struct(it)).collect();
        while let Some(next) = pending.pop() {
            if seen.insert(&next.name) && enter(next) {
                pending.extend(next.members.iter().filter_map(|it| self.find_struct(&it.decl.ty)));
                pending.extend(self.extenders(&next.name));
            }
        }
        seen.into_iter().filter_map(|name| self.find_struct(name)).collect()
    }

    /// The result and the parameters of the command called `name`.
    pub fn command(&self, name: &str) -> (Declaration, Vec<Declaration>) {
        let commands = self.registry.contents.iter().flat_map(|content| match content {
            RegistryContent::Commands(commands) => commands.contents.as_slice(),
            _ => &[],
        });
        for CommandsContent::Command(command) in commands {
            let mut parts = command.contents.iter().filter_map(|content| match content {
                CommandContent::Proto(proto) => Some(Declaration::of_proto(proto)),
                CommandContent::Param(param) => Some(Declaration::of_param(param)),
                CommandContent::ImplicitExternSyncParams(_) => None,
            });
            if let Some(result) = parts.next().filter(|result| result.name == name) {
                return (result, parts.collect());
            }
        }
        panic!("vk.xml lacks {name}")
    }
}
