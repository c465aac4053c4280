//! `vkwarm scan`.

use std::path::Path;

use vkwarm::{
    Result,
    scan::{Report, scan},
};
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status};

pub fn run(folder: &Path, common: &Common, context: &Context) -> Result<Status> {
    let report = scan(folder, common.caches(context), context)?;
    common.print(&report, |Report { cache, found }| {
        let mut lines = found.lines();
        lines.push(format!("  for {}", cache.title()));
        lines
    });
    Ok(if context.control.is_interrupted() { Status::Interrupted } else { Status::Done })
}
