//! Why an object must not reach the driver, and the small checks that give such a reason.

/// Why an object must not reach the driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The object needs something that this device lacks.
    #[error("{0}")]
    Unsupported(String),
    /// The object is wrong on any device.
    #[error("{0}")]
    Invalid(String),
}

pub(super) type Checked<T = ()> = Result<T, Refusal>;

/// Refuses the object as invalid, for the reason `otherwise`, unless the condition `holds`.
pub(super) fn ensure_valid(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Refusal::Invalid(otherwise.to_owned())) }
}

/// Refuses an index that is not below `count`.
pub(super) fn ensure_index(what: &str, index: u64, count: usize) -> Checked {
    if index < count as u64 {
        return Ok(());
    }
    Err(Refusal::Invalid(format!("it names {what} {index}, but there are only {count}")))
}

/// Refuses a value above the limit called `name`.
pub(super) fn ensure_within_limit(name: &str, value: impl Into<u64>, limit: u32) -> Checked {
    let value = value.into();
    if value <= limit.into() {
        return Ok(());
    }
    Err(Refusal::Unsupported(format!("it needs a {name} of {value}, and the device has {limit}")))
}
