//! Rebuilding a program's create-info from its recipe.
//!
//! Mesa hashes padding and some ignored members into its keys. The rebuilt create-info has neither,
//! and so gets the key that a worker got.
#![allow(unsafe_code)]

use std::{ffi::c_void, ptr};

use bumpalo::Bump;
use vkwarm_recipe::{Binding, Hash, tree::Node};

/// How the program's create-info gave one object. The pointers are into that create-info.
#[derive(Clone, Copy)]
enum Given {
    Handle(u64),
    Code(*const [u8]),
    Identifier(*const [u8]),
}

/// How a create-info gave each object that its recipe refers to.
#[derive(Default)]
pub struct Bindings(Vec<(Hash, Given)>);

impl Bindings {
    pub fn add(&mut self, object: Hash, binding: Binding) {
        let given = match binding {
            Binding::Handle(handle) => Given::Handle(handle),
            Binding::Code(code) => Given::Code(ptr::from_ref(code)),
            Binding::Identifier(identifier) => Given::Identifier(ptr::from_ref(identifier)),
        };
        self.0.push((object, given));
    }

    /// Sorts the bindings for [`create_info`](Self::create_info). Call it once all have been added.
    pub fn sort(&mut self) {
        self.0.sort_by_key(|&(object, _)| object);
    }

    /// The create-info of `recipe` with `more_flags`, built in `arena`.
    ///
    /// # Safety
    /// The program's create-info, from which these bindings came, outlives the result.
    pub unsafe fn create_info(
        &self,
        mut recipe: Node,
        more_flags: u64,
        arena: &Bump,
    ) -> Option<*const c_void> {
        recipe.set("flags", recipe.number("flags") | more_flags);
        let built = recipe.materialise_with(arena, |reference| {
            let at = self.0.binary_search_by_key(&reference.hash, |&(object, _)| object).ok()?;
            // SAFETY: the caller's promise.
            Some(unsafe {
                match self.0[at].1 {
                    Given::Handle(handle) => Binding::Handle(handle),
                    Given::Code(code) => Binding::Code(&*code),
                    Given::Identifier(identifier) => Binding::Identifier(&*identifier),
                }
            })
        });
        Some(built.ok()?.as_ptr())
    }
}
