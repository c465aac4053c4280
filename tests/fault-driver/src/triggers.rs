//! Decides which faults are due.

use std::{
    fs::File,
    io::Read,
    os::unix::fs::OpenOptionsExt,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use ash::vk;

use crate::{
    effects,
    fault::{Fault, PLAN_VARIABLE, Plan, Point},
};

pub(crate) static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let text = std::env::var(PLAN_VARIABLE).expect("the fault driver needs its plan");
    serde_json::from_str(&text).expect("the fault driver's plan is well formed")
});

/// How many occasions each fault has had in this process.
static OCCASIONS: LazyLock<Vec<AtomicU64>> =
    LazyLock::new(|| PLAN.faults.iter().map(|_| AtomicU64::new(0)).collect());

/// What a fault can be aimed at in one stage of a pipeline.
pub(crate) struct Stage {
    pub constant: Option<u32>,
    pub entry_point: String,
}

/// Runs the faults that are due at `point`. An error is for the caller to return.
pub(crate) fn reach(point: Point, stages: &[Stage]) -> Result<(), vk::Result> {
    for (index, fault) in PLAN.faults.iter().enumerate() {
        if fault.point == point && is_aimed_at(fault, stages) && is_due(index, fault) {
            effects::run(&fault.effect)?;
        }
    }
    Ok(())
}

fn is_aimed_at(fault: &Fault, stages: &[Stage]) -> bool {
    let has_constant = |value| stages.iter().any(|stage| stage.constant == Some(value));
    let has_entry_point = |name: &String| stages.iter().any(|stage| stage.entry_point == *name);
    fault.constant.is_none_or(has_constant)
        && fault.entry_point.as_ref().is_none_or(has_entry_point)
        && !(fault.spares_probes && has_entry_point(&"probe".into()))
}

fn is_due(index: usize, fault: &Fault) -> bool {
    let occasion = OCCASIONS[index].fetch_add(1, Ordering::Relaxed) + 1;
    (fault.first..=fault.last).contains(&occasion)
        && fault
            .schedule
            .bytes()
            .last()
            .is_none_or(|last| next_digit(index).unwrap_or(last) == b'1')
}

fn next_digit(index: usize) -> Option<u8> {
    let path = PLAN.schedules.join(index.to_string());
    let fifo = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
    let mut digit = [0];
    fifo.expect("the schedule is readable").read_exact(&mut digit).ok().map(|()| digit[0])
}
