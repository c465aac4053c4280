//! Windows shows notifications only for a program that an installer has registered, so there are none.

/// A notification that is never shown.
#[derive(Default)]
pub struct ProgressNotification(());

impl ProgressNotification {
    /// `false`: no desktop takes it.
    pub fn show(&mut self, _sender: &str, _summary: &str, _body: &str, _percent: u8) -> bool {
        false
    }
}
