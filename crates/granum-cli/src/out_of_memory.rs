//! Ending with an error when memory runs out, where Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

use crate::console::RUN_FAILED;

/// The system's allocator, but for a request that it refuses.
pub struct Allocator;

#[expect(
    unsafe_code,
    reason = "stable Rust has no other hook on a failed allocation"
)]
// SAFETY: each call goes to `System` as it came, and returns its result or ends the process.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of the same method, as in those below.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see `alloc`.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: see `alloc`.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // Nothing here allocates, and this exit runs no handler that might.
        let message = "error: there is no more memory\nhelp: use fewer grains or coarser meshes, or \
                       give it more memory; --resume continues a run from its last checkpoint\n";
        io::stderr().write_all(message.as_bytes()).ok();
        signal_hook::low_level::exit(RUN_FAILED.into());
    }
    block
}
