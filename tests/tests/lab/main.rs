//! Today's drivers and real clients, in the root of `scripts/with-lab`.

mod bare_launches;
mod pixels;
mod recordings;
mod serving;
mod test_program;
mod validation;
