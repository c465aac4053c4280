//! Reads a crate's source into a tree of modules, each with the names that it defines, imports and
//! uses, and finds the module that defines what a path names.
//!
//! No types are inferred. A method call is therefore not traced to the module of its `impl` block.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ImplItem, Item, ItemMod, Lit, UseTree, Visibility};

/// The segments of a Rust path, such as `["crate", "index", "Page"]`.
pub type Segments = Vec<String>;

/// Returns a source file's text, or `None` if there is no such file.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// How many imports a lookup follows. Glob imports can lead back to where the lookup began.
const MAX_IMPORT_DEPTH: usize = 8;

/// One module, without its `#[cfg(test)]` items.
#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The paths in its code and in its private `use` lines. Empty for generated code.
    pub used_paths: BTreeSet<Segments>,
    defined_names: BTreeSet<String>,
    variable_names: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    glob_imports: Vec<Segments>,
}

/// The modules of one crate, by their path from the crate's root, which itself has the empty path.
#[derive(Default)]
pub struct ModuleTree {
    pub modules: BTreeMap<Segments, Module>,
}

/// What a path names.
enum Target {
    Module(Segments),
    /// An item that this module defines.
    ItemOf(Segments),
    /// Something of another crate.
    External,
}

impl ModuleTree {
    /// Parses the crate whose `lib.rs` or `main.rs` is `root`.
    pub fn parse(root: &Path, read: ReadFile) -> Self {
        let mut tree = Self::default();
        tree.add_file(Vec::new(), root, root.parent().unwrap(), read);
        tree
    }

    /// Adds the module in `file`, whose child modules have their files in `folder`.
    fn add_file(&mut self, path: Segments, file: &Path, folder: &Path, read: ReadFile) {
        let text = read(file).unwrap_or_else(|| panic!("cannot read {}", file.display()));
        let syntax =
            syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.add_items(path.clone(), &syntax.items, file, folder, read);
        if text.starts_with("// @generated") {
            let generated = self.modules.iter_mut().filter(|(inner, _)| inner.starts_with(&path));
            generated.for_each(|(_, module)| module.used_paths.clear());
        }
    }

    fn add_items(
        &mut self,
        path: Segments,
        items: &[Item],
        file: &Path,
        folder: &Path,
        read: ReadFile,
    ) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items.iter().filter(|item| !is_test_only(attributes(item))) {
            if let Item::Mod(child) = item {
                self.add_child(&path, child, file, folder, read);
            } else {
                module.defined_names.extend(defined_name(item));
                module.visit_item(item);
            }
        }
        module.drop_variables_and_repeats();
        self.modules.insert(path, module);
    }

    fn add_child(
        &mut self,
        parent: &[String],
        child: &ItemMod,
        file: &Path,
        folder: &Path,
        read: ReadFile,
    ) {
        let name = child.ident.to_string();
        let folder = folder.join(&name);
        let path = [parent, &[name]].concat();
        if let Some((_, items)) = &child.content {
            self.add_items(path, items, file, &folder, read);
        } else if let Some(relative) = path_attribute(&child.attrs) {
            let file = file.with_file_name(relative);
            self.add_file(path, &file, file.parent().unwrap(), read);
        } else {
            let single = folder.with_extension("rs");
            let file = if read(&single).is_some() { single } else { folder.join("mod.rs") };
            self.add_file(path, &file, &folder, read);
        }
    }

    /// The module that defines the item which `path` names in the module `user`, through any
    /// re-exports. `None` if the path names a module, or nothing of this crate.
    pub fn defining_module(&self, user: &[String], path: &[String]) -> Option<Segments> {
        match self.resolve(user, path, false, 0) {
            Target::ItemOf(module) => Some(module),
            Target::Module(_) | Target::External => None,
        }
    }

    /// `is_prefix` says that more segments follow `path`, so that it cannot name a function.
    fn resolve(&self, user: &[String], path: &[String], is_prefix: bool, depth: usize) -> Target {
        let mut module = user.to_vec();
        for (position, name) in path.iter().enumerate() {
            let is_prefix = is_prefix || position + 1 < path.len();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ => match self.look_up(&module, name, is_prefix, depth) {
                    Some(Target::Module(inner)) => module = inner,
                    Some(target) => return target,
                    None if position == 0 => return Target::External,
                    // The module has no such item in its text, so a macro defines it there.
                    None => return Target::ItemOf(module),
                },
            }
        }
        Target::Module(module)
    }

    fn look_up(
        &self,
        path: &[String],
        name: &str,
        is_prefix: bool,
        depth: usize,
    ) -> Option<Target> {
        if depth > MAX_IMPORT_DEPTH {
            return None;
        }
        let module = &self.modules[path];
        let child = [path, &[name.to_owned()]].concat();
        let is_child = self.modules.contains_key(&child);
        // A module and a function may share a name, as in `mod merge; pub use merge::merge;`.
        if is_child && is_prefix {
            return Some(Target::Module(child));
        }
        if module.defined_names.contains(name) {
            return Some(Target::ItemOf(path.to_vec()));
        }
        if let Some(import) = module.imports.get(name) {
            return Some(self.resolve(path, import, is_prefix, depth + 1));
        }
        if is_child {
            return Some(Target::Module(child));
        }
        module.glob_imports.iter().filter(|glob| glob[0] != name).find_map(|glob| {
            match self.resolve(path, glob, true, depth + 1) {
                Target::Module(source) => self.look_up(&source, name, is_prefix, depth + 1),
                Target::ItemOf(_) | Target::External => None,
            }
        })
    }
}

impl Module {
    /// Drops the used paths that are only a variable's name, and those that begin with a type which
    /// a private `use` line imports, because that line already stands for them.
    fn drop_variables_and_repeats(&mut self) {
        let all = self.used_paths.clone();
        self.used_paths.retain(|path| match &path[..] {
            [] => false,
            [name] if self.variable_names.contains(name) => false,
            [first, ..] => {
                let is_imported =
                    self.imports.get(first).is_some_and(|import| all.contains(import));
                !(is_imported && first.starts_with(char::is_uppercase))
            }
        });
    }

    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_re_export: bool) {
        let extended = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(step) => {
                return self.add_use(&extended(&step.ident), &step.tree, is_re_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(prefix, tree, is_re_export));
            }
            UseTree::Glob(_) => return self.glob_imports.push(prefix.to_vec()),
            UseTree::Name(leaf) if leaf.ident == "self" => {
                (prefix.last().unwrap().clone(), extended(&leaf.ident))
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), extended(&leaf.ident)),
            UseTree::Rename(leaf) => (leaf.rename.to_string(), extended(&leaf.ident)),
        };
        if !is_re_export {
            self.used_paths.insert(path.clone());
        }
        self.imports.insert(name, path);
    }

    /// Adds whatever looks like a path among a macro's tokens, which `syn` leaves unparsed.
    fn add_macro_paths(&mut self, tokens: TokenStream) {
        let mut path = Segments::new();
        let mut punctuation = String::new();
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(name) if punctuation == "::" => path.push(name.to_string()),
                TokenTree::Ident(name) => {
                    self.used_paths.insert(std::mem::take(&mut path));
                    let is_member = punctuation == ".";
                    path.extend((!is_member).then(|| name.to_string()));
                }
                TokenTree::Group(group) => self.add_macro_paths(group.stream()),
                TokenTree::Literal(_) => {}
            }
            punctuation.clear();
        }
        self.used_paths.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_test_only(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.used_paths
                .insert(path.segments.iter().map(|step| step.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        if name.starts_with(char::is_lowercase) {
            self.variable_names.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_macro_paths(call.tokens.clone());
    }

    // The paths in `#[derive(…)]` and `pub(in …)` are no uses of an item.
    fn visit_attribute(&mut self, _: &Attribute) {}
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Union(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

/// Whether the attributes include `#[cfg(test)]` or `#[cfg(all(test, …))]`.
fn is_test_only(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        condition == "test" || condition.starts_with("all(test,")
    })
}

/// The file that a `#[path = "…"]` attribute names.
fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(file), .. }) => Some(file.value()),
        _ => None,
    }
}
