//! `vkwarm companion`: the hidden command that compiles for an engine's session.

use std::io;

use vkwarm::{Error, Result, engine_session};
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status, flags::DriverFlags};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The version of the messages that the program's library speaks
    speaks: u32,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    if arguments.speaks != vkwarm_protocol::companion::VERSION {
        return Err(Error::Usage(
            "this vkwarm and the program's library are of different releases".into(),
        ));
    }
    let connection = engine_session::Connection {
        requests: Box::new(io::stdin()),
        // A failed write is ignored: the session notices the program's death by its parent's id.
        send: |event| drop(vkwarm_protocol::companion::send(io::stderr(), event)),
        abort: || std::process::exit(Status::Interrupted as i32),
    };
    let cache = common.caches(context).destination()?;
    engine_session::serve(&cache, connection, &arguments.driver.request(), context)?;
    Ok(Status::Done)
}
