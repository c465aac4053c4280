//! A program gets the code that its own device would compile, or else a miss that heals.

mod differential;
mod healing;
mod layers;
mod shader_objects;
mod subject;
mod unkeyed;
