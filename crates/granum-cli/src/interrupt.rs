//! Ctrl-C, termination and hang-up, which end a run at its next pause with its results written.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::console;

/// A repeat within this time is the same request: `timeout` and `cargo run` send signals twice.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// From now on a first signal is only noted, and a later one ends the process.
    pub fn watch() -> Self {
        let (received, is_urgent) = (Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
        let warn = |cause| {
            console::warn(format_args!(
                "an interrupted run will not be saved: {cause}"
            ))
        };
        for signal in [SIGINT, SIGTERM] {
            let registered =
                flag::register_conditional_shutdown(signal, 128 + signal, is_urgent.clone())
                    .and_then(|_| flag::register_usize(signal, received.clone(), signal as usize));
            registered.map_err(warn).ok();
        }
        // A closing terminal and its shell may each send this, so it is never urgent.
        #[cfg(unix)]
        if !is_ignored(libc::SIGHUP) {
            let number = libc::SIGHUP as usize;
            flag::register_usize(libc::SIGHUP, received.clone(), number)
                .map_err(warn)
                .ok();
        }
        let watched = Self(received.clone());
        let arm = move || {
            while watched.signal().is_none() {
                thread::sleep(GRACE / 10);
            }
            thread::sleep(GRACE);
            is_urgent.store(true, Ordering::Relaxed);
            console::say("stopping after a few more steps; interrupt again to quit without saving");
        };
        // If this thread cannot start, a run still stops at its next pause.
        thread::Builder::new().spawn(arm).ok();
        Self(received)
    }

    /// The number of the signal received, if any.
    pub fn signal(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }
}

/// Whether the process was started with `signal` ignored, as by `nohup`.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe call tells how a signal is handled")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
