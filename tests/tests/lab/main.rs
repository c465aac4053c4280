//! Today's drivers and real clients, in the root of `scripts/with-lab`.

mod test_program;
