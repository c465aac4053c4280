//! What is known at one point of a shader.

use std::{array, rc::Rc};

use super::{Doubt, Shown, memory::Pointer, range::Range};

/// A state is copied at every branch that can go both ways, so copies share pages.
const PAGE: usize = 32;

/// What is known of one value.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Nothing.
    #[default]
    Unknown,
    /// An integer or a boolean.
    Integer(Range),
    /// A vector, an array or a struct.
    Parts(Rc<[Value]>),
    Pointer(Rc<Pointer>),
    /// An image, by its place among the descriptors.
    Image(usize),
}

impl Value {
    pub fn range(&self) -> Option<Range> {
        if let Self::Integer(range) = self { Some(*range) } else { None }
    }

    pub fn part(&self, index: usize) -> &Self {
        let Self::Parts(parts) = self else { return &Self::Unknown };
        parts.get(index).unwrap_or(&Self::Unknown)
    }

    /// What holds for both.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.join(*b)),
            (Self::Parts(a), Self::Parts(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Self::Parts(a), Self::Parts(b)) => {
                Self::Parts(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect())
            }
            (Self::Pointer(a), Self::Pointer(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Self::Image(a), Self::Image(b)) if a == b => self.clone(),
            _ => Self::Unknown,
        }
    }

    /// What holds for each part from `low` to `high`.
    pub fn any_part(&self, (low, high): (u64, u64)) -> Self {
        let rest = (low + 1..=high).map(|index| self.part(index as usize));
        rest.fold(self.part(low as usize).clone(), |all, part| all.join(part))
    }
}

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

    /// About how many steps a copy and a join are worth.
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

    /// Keeps only what holds for `other` too.
    pub fn join(&mut self, other: &Self) -> Shown {
        if self.barriers != other.barriers {
            return Err(Doubt::Barrier);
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
