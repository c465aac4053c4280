//! What the interpreter knows of all ids and variables at one point of a shader.

use std::{array, rc::Rc};

use super::value::Value;
use crate::unproven::{Proven, Unproven};

/// The number of values in a page. A state is copied at every branch that can go both ways, so
/// copies share their unchanged pages.
const PAGE: usize = 32;

/// The value of each id, and the contents of each variable. SPIR-V has no recursion, so one
/// place for each is enough.
#[derive(Clone)]
pub struct State {
    pages: Vec<Rc<[Value; PAGE]>>,
    bound: usize,
    /// A hash of the barriers that were passed, in order.
    pub barriers: u64,
}

impl State {
    /// A state for the ids below `bound`.
    pub fn new(bound: usize) -> Self {
        let empty = Rc::new(array::from_fn(|_| Value::Unknown));
        Self { pages: vec![empty; (2 * bound).div_ceil(PAGE)], bound, barriers: 0 }
    }

    /// About how many steps it costs to copy this state and join it with another.
    pub fn weight(&self) -> u64 {
        16 + self.pages.len() as u64 / 8
    }

    pub fn get(&self, id: u32) -> &Value {
        self.at(id as usize)
    }

    pub fn set(&mut self, id: u32, value: Value) {
        self.put(id as usize, value);
    }

    pub fn contents(&self, variable: u32) -> &Value {
        self.at(self.bound + variable as usize)
    }

    pub fn set_contents(&mut self, variable: u32, value: Value) {
        self.put(self.bound + variable as usize, value);
    }

    /// Widens this state to cover `other` too. Fails if the two have passed different barriers.
    pub fn join(&mut self, other: &Self) -> Proven {
        if self.barriers != other.barriers {
            return Err(Unproven::Barrier);
        }
        for (own, theirs) in self.pages.iter_mut().zip(&other.pages) {
            if !Rc::ptr_eq(own, theirs) {
                *own = Rc::new(array::from_fn(|index| own[index].join(&theirs[index])));
            }
        }
        Ok(())
    }

    fn at(&self, place: usize) -> &Value {
        self.pages.get(place / PAGE).map_or(&Value::Unknown, |page| &page[place % PAGE])
    }

    fn put(&mut self, place: usize, value: Value) {
        if let Some(page) = self.pages.get_mut(place / PAGE) {
            Rc::make_mut(page)[place % PAGE] = value;
        }
    }
}
