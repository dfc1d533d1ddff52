//! The way from Python into granum and back: no GIL, no panic, and errors as exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use granum_model::{Error, ErrorKind};
use pyo3::prelude::*;

use crate::gpus;

/// Taking the GIL may wait 5 ms for another thread, so signals are looked at only this often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Why a call did not finish.
pub enum Failure {
    Granum(Error),
    /// What a signal handler raised.
    Python(PyErr),
    Panic(String),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Granum(error)
    }
}

/// Does `work` while other Python threads run.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> Outcome<T> + Send) -> PyResult<T> {
    // A world that a panic has left half changed is refused by its poisoned lock.
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    let outcome = outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Err(Failure::Panic(text.unwrap_or("no reason given").into()))
    });
    outcome.map_err(|failure| exception(py, failure))
}

pub fn exception(py: Python<'_>, failure: Failure) -> PyErr {
    let raised = |class: &str, message: &str, help: &str, place: Option<&str>| {
        let made = (py.import("granum._errors"))
            .and_then(|module| module.call_method1("from_native", (class, message, help, place)));
        made.map_or_else(|cause| cause, PyErr::from_value)
    };
    match failure {
        Failure::Python(error) => error,
        Failure::Panic(text) => raised(
            "Error",
            &format!("granum failed unexpectedly: {text}"),
            "make a new world, and report this as a bug",
            None,
        ),
        Failure::Granum(error) => {
            if error.kind() == ErrorKind::Device {
                gpus::forget_gpus();
            }
            let class = class_of(error.kind());
            raised(class, error.message(), error.help(), error.place())
        }
    }
}

fn class_of(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Input => "InputError",
        ErrorKind::TooLarge => "TooLargeError",
        ErrorKind::NoAdapter => "NoAdapterError",
        ErrorKind::Device => "DeviceError",
        ErrorKind::Diverged => "DivergedError",
        ErrorKind::Output => "OutputError",
        _ => "Error",
    }
}

/// Lets Ctrl-C through to work that has released the GIL.
pub struct Signals {
    looked: Instant,
}

impl Signals {
    pub fn new() -> Self {
        Self {
            looked: Instant::now(),
        }
    }

    /// Runs Python's handlers of the signals that have come, and fails with what they raise.
    pub fn check(&mut self) -> Outcome<()> {
        if self.looked.elapsed() < SIGNAL_INTERVAL {
            return Ok(());
        }
        // There is nothing to attach to while the interpreter shuts down.
        let handled = Python::try_attach(|py| py.check_signals());
        self.looked = Instant::now();
        handled.unwrap_or(Ok(())).map_err(Failure::Python)
    }
}
